//go:build e2e

// Package docs_test follows the manual.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

func pages(t *testing.T) []string {
	t.Chdir(rig.Repository(t, "."))
	return strings.Fields(rig.Run(t, "git", "ls-files", "*.md"))
}

// TestCommands runs each page of docs/ that says what its commands print.
func TestCommands(t *testing.T) {
	for _, page := range pages(t) {
		commands := acsdtest.Commands(t, page)
		script := strings.Join(commands, "")
		if filepath.Dir(page) != "docs" || !strings.Contains(script, "# → ") {
			continue
		}
		if strings.Contains(script, "localhost:8484") && !strings.Contains(script, "acsd serve") {
			commands = append([]string{"acsd serve >/dev/null &"}, commands...)
		}
		t.Run(page, func(t *testing.T) { acsdtest.Follow(t, rig.Acsd(), commands...) })
	}
}

var (
	link     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	code     = regexp.MustCompile("(?s)```.*?```")
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInURL = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	prose := func(page string) string { return code.ReplaceAllString(rig.Read(t, page), "") }
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), found[1]), found[2]
			if found[1] == "" {
				target = page
			}
			anchored := func(title []string) bool {
				return strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), anchored) {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
		if filepath.Dir(page) == "docs" && !strings.Contains(rig.Read(t, "README.md"), "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}
