package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/terminal"
)

type policyCommands struct {
	Init  initCommand  `cmd:"" help:"Write a starter policy, or draft one from an MCP server's tools."`
	Check checkCommand `cmd:"" help:"Load a policy root as serve would, and print every problem."`
	Eval  evalCommand  `cmd:"" help:"Decide snapshots from files or standard input, with no server."`
	Test  testCommand  `cmd:"" help:"Run a policy's YAML cases and Rego tests."`
}

type checkCommand struct {
	Path string `arg:"" optional:"" default:"." help:"A policy root or a manifest file."`
	engine.Settings
}

func (c *checkCommand) Run(ctx context.Context, std streams) error {
	revision, err := store.Load(ctx, c.Path, c.StoreOptions())
	if err != nil {
		return failWith(std.out, err)
	}
	for _, name := range revision.Names() {
		bound := revision.Manifests[name].Runtime.Bound()
		fmt.Fprintf(std.out, "ok  %s: %s\n", terminal.Escape(name), strings.Join(bound, ", "))
		if slices.Contains(bound, checkpoints.PreToolCall) && !slices.Contains(bound, checkpoints.PostToolCall) {
			fmt.Fprintln(std.out, "    note: post_tool_call is not bound, so a host that asks it is denied after the tool has run")
		}
	}
	if len(revision.Manifests) == 0 {
		fmt.Fprintln(std.out, "ok  no manifest; the bundles here are compiled only when an inline manifest names one")
	}
	return nil
}

// failWith prints problems as file:line: message, one to a line, which editors can jump to.
func failWith(w io.Writer, problems error) error {
	fmt.Fprintln(w, terminal.EscapeLines(problems.Error()))
	return exitCode(1)
}
