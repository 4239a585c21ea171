package main

import (
	"context"
	"fmt"
	"strings"

	"acsd/internal/engine"
	"acsd/internal/store"
)

type policyCommands struct {
	Check checkCommand `cmd:"" help:"Load a policy root as serve would, and print every problem."`
}

type checkCommand struct {
	Path string `arg:"" help:"A policy root or a manifest file."`
	engine.Settings
}

func (c *checkCommand) Run(ctx context.Context, std streams) error {
	revision, err := store.Load(ctx, c.Path, c.StoreOptions())
	if err != nil {
		fmt.Fprintln(std.out, err)
		return exitCode(1)
	}
	for _, name := range revision.Names() {
		fmt.Fprintf(std.out, "ok  %s: %s\n", name, strings.Join(revision.Manifests[name].Runtime.Bound(), ", "))
	}
	return nil
}
