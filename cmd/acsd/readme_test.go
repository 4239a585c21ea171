package main

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"acsd/internal/acsdtest"
)

// TestReadme runs the README's calls against the binary that ACSD_BIN names, or else this one.
func TestReadme(t *testing.T) {
	for _, tool := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	built, err := exec.LookPath("acsd")
	acsdtest.Must(t, err)
	calls := slices.DeleteFunc(acsdtest.Commands(t, "../../README.md"), func(block string) bool { return strings.HasPrefix(block, "make ") })
	for _, decision := range []string{"allow", "warn", "transform", "deny", "escalate"} {
		if !strings.Contains(calls[0], `{"decision":"`+decision+`"`) {
			t.Errorf("the first calls show no %s", decision)
		}
	}
	acsdtest.Follow(t, cmp.Or(os.Getenv("ACSD_BIN"), built), append([]string{"acsd serve >/dev/null &"}, calls...)...)
}
