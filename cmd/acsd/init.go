package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"acsd/internal/mcpproxy"
	"acsd/internal/scaffold"
	"acsd/internal/terminal"
)

// listTimeout leaves room for npx or uvx to fetch a server first.
const listTimeout = 2 * time.Minute

// No flag reads the environment, which must not make acsd init reach a server.
type initCommand struct {
	Dir      string   `arg:"" help:"The directory to write. It may exist; no file in it is overwritten."`
	Command  []string `arg:"" optional:"" passthrough:"partial" help:"After --, a stdio MCP server whose tools become the catalog."`
	Upstream string   `env:"-" placeholder:"URL" help:"A streamable HTTP MCP server whose tools become the catalog."`
	Headers  []string `env:"-" name:"upstream-header" sep:"none" placeholder:"'NAME: VALUE'" help:"A header for the HTTP MCP server. Repeatable."`
	Library  bool     `env:"-" help:"Write the Rego library data.acsd instead, for opa test and editors."`
}

func (c *initCommand) Validate() error {
	switch {
	case len(c.Command) > 0 && (c.Command[0] != "--" || len(c.Command) == 1):
		return errors.New("name one directory; an MCP server's command goes after --")
	case c.Library && c.drafts(), c.Upstream != "" && len(c.Command) > 0:
		return errors.New("give only one of --library, --upstream and a command")
	}
	return nil
}

func (c *initCommand) drafts() bool { return len(c.Command) > 0 || c.Upstream != "" }

func (c *initCommand) Run(ctx context.Context, std streams) error {
	files, next, err := c.files(ctx, std)
	if err != nil {
		return errors.New(terminal.Escape(err.Error())) // it may quote the server
	}
	paths, err := files.Write(c.Dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(std.out, "Wrote:\n  %s\n\n%s", strings.Join(paths, "\n  "), strings.ReplaceAll(next, "DIR", shellWord(c.Dir)))
	return nil
}

const (
	afterStarter = `Next, edit the catalog in the manifest and the rules under policy, then:
  acsd test --mutate DIR
  acsd serve --policies DIR
`
	afterDraft = `Every tool is denied. Set each one's decision in the manifest, then:
  acsd test DIR
  acsd mcp --policies DIR -- COMMAND
`
	afterLibrary = `acsd has its own copy and never reads this one. Give it to other tools beside your bundle:
  opa test BUNDLE DIR
`
)

// files returns what to write, and what to do next.
func (c *initCommand) files(ctx context.Context, std streams) (files scaffold.Files, next string, err error) {
	if c.Library {
		files, err = scaffold.Library()
		return files, afterLibrary, err
	}
	if !c.drafts() {
		files, err = scaffold.Starter()
		return files, afterStarter, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	upstream := mcpproxy.Upstream{Command: c.Command[min(1, len(c.Command)):], Endpoint: c.Upstream, Headers: c.Headers}
	tools, err := mcpproxy.ListTools(ctx, upstream, std.err)
	if err != nil {
		return nil, "", err
	}
	files, notes, err := scaffold.Draft(tools)
	for _, note := range notes {
		fmt.Fprintln(std.err, "acsd:", note)
	}
	return files, afterDraft, err
}

// shellWord returns s as a POSIX shell would need it typed.
func shellWord(s string) string {
	if regexp.MustCompile(`^[\w./][\w./-]*$`).MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
