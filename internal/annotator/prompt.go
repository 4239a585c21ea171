package annotator

import (
	"context"
	"strings"
	"unicode/utf8"

	"acsd/internal/fetch"
	"acsd/internal/source"
)

// checkPromptSources applies section 10's rules, which hold whoever runs the annotator.
func (c config) checkPromptSources() {
	var given []source.Node
	for _, node := range []source.Node{c.Node("system_prompt", "prompt"), c.Node("system_prompt_file"), c.Node("system_prompt_url")} {
		if node.Present() {
			given = append(given, node)
		}
	}
	if len(given) > 1 {
		c.Problems.Add(given[1].Errorf("there is already a prompt at %s; keep one", given[0].Where()))
	}
	if node := c.Node("system_prompt_url"); node.Present() {
		_, err := fetch.ReadPinned(node)
		c.Problems.Add(err)
	}
}

// prompt returns the manifest's system prompt, or "". It is read now, so that deciding never waits for it.
func (c config) prompt(ctx context.Context, files *source.Tree, client fetch.Client) string {
	var content []byte
	var err error
	node := c.Node("system_prompt_file", "system_prompt_url")
	switch {
	case !node.Present() || len(c.Problems) > 0:
		return c.Text("system_prompt", "prompt")
	case c.Text("system_prompt_file") != "":
		content, err = files.Read(node.Path())
	case len(c.Problems) == 0:
		reference, _ := fetch.ReadPinned(node) // checkPromptSources found it sound
		content, err = client.Load(ctx, files, reference, fetch.MaxTextBytes)
	}
	prompt := strings.ReplaceAll(string(source.Text(content)), "\r\n", "\n")
	if !c.Problems.Add(node.Locate(err)) && (strings.TrimSpace(prompt) == "" || !utf8.ValidString(prompt)) {
		c.Problems.Add(node.Errorf("the prompt is empty, or is not UTF-8 text"))
	}
	return prompt
}
