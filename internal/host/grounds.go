package host

import (
	"strings"

	acsd "acsd/clients/go"
	"acsd/internal/terminal"
)

// Grounds returns a verdict's reason and message as one line for a person to read.
// A policy may have copied either from the action.
func Grounds(verdict acsd.Verdict) string {
	if verdict.Reason == "" && verdict.Message == "" {
		return "the policy gives no reason"
	}
	return terminal.Escape(strings.Trim(verdict.Reason+": "+verdict.Message, ": "))
}
