package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/replay"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/terminal"
	"acsd/internal/verdict"
)

type evalCommand struct {
	Files       []string `arg:"" optional:"" name:"file" help:"JSON or JSON Lines, of snapshots or whole requests. Without one, or for -, standard input."`
	Policies    string   `short:"p" placeholder:"PATH" help:"A policy root. Without one, the embedded default policy."`
	Checkpoint  string   `short:"c" env:"-" placeholder:"NAME" help:"The checkpoint to ask, unless each request names its own."`
	Manifest    string   `short:"m" env:"-" placeholder:"NAME" help:"The manifest to ask, if the root has several."`
	Mode        string   `env:"-" placeholder:"MODE" help:"enforce (the default) or evaluate_only."`
	Explain     bool     `short:"e" env:"-" help:"Show the rules that fired, the near misses and print output."`
	PolicyInput bool     `env:"-" help:"Show the input that the policy was given."`
	Format      string   `env:"-" enum:"auto,text,json" default:"auto" help:"text, json, or auto: text on a terminal and JSON in a pipe."`
	engine.Settings
}

func (*evalCommand) Help() string {
	return `The exit code is 0 if every verdict is allow or warn. Otherwise it is 3 if any is deny, else 4 if any is escalate, else 5 for transform. It is 1 if the policy or the input cannot be read, and 2 for a usage error.`
}

func (c *evalCommand) Validate() error {
	if c.Checkpoint != "" && !slices.Contains(checkpoints.Names, c.Checkpoint) {
		return fmt.Errorf("%q is not a checkpoint%s", c.Checkpoint, source.Suggest(c.Checkpoint, checkpoints.Names))
	}
	if modes := []string{checkpoints.Enforce.String(), checkpoints.EvaluateOnly.String()}; c.Mode != "" && !slices.Contains(modes, c.Mode) {
		return fmt.Errorf("%q is not a mode%s", c.Mode, source.Suggest(c.Mode, modes))
	}
	if len(c.Files) == 0 && terminal.Is(os.Stdin) {
		return errors.New("name a file of snapshots, or - to type one")
	}
	return c.Settings.Validate()
}

func (c *evalCommand) Run(ctx context.Context, std streams) error {
	signal.Reset(os.Interrupt, syscall.SIGTERM) // there is nothing to tidy, and a read of standard input cannot be cancelled
	revision, err := store.Load(ctx, c.Policies, c.StoreOptions())
	if err != nil {
		return failWith(std.err, err)
	}
	if c.Manifest != "" && revision.Named(c.Manifest) == nil {
		return fmt.Errorf("the root has no manifest %q%s", c.Manifest, source.Suggest(c.Manifest, revision.Names()))
	}
	text := c.Format == "text" || c.Format == "auto" && terminal.Is(std.out)
	r := replay.New(revision, c.Settings, replay.Options{
		Checkpoint: c.Checkpoint, Manifest: c.Manifest, Mode: c.Mode, Text: text, Explain: c.Explain, PolicyInput: c.PolicyInput,
	}, std.out, std.err)
	if len(c.Files) == 0 {
		c.Files = []string{"-"}
	}
	for _, name := range c.Files {
		if err := replayFile(ctx, r, name, std); err != nil {
			return failWith(std.err, err)
		}
	}
	if text && r.Total() > 1 {
		fmt.Fprintln(std.out, r.Tally)
	}
	return evalExit(r.Tally)
}

func replayFile(ctx context.Context, r *replay.Replay, name string, std streams) error {
	if name == "-" {
		return r.Read(ctx, "stdin", std.in)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.Read(ctx, name, file)
}

// evalExit is zero only if every action may go ahead as it is, so that "acsd eval && act" is safe.
func evalExit(t replay.Tally) error {
	switch {
	case t.Malformed > 0:
		return exitCode(1)
	case t.Decisions[verdict.Deny] > 0:
		return exitCode(3)
	case t.Decisions[verdict.Escalate] > 0:
		return exitCode(4)
	case t.Decisions[verdict.Transform] > 0:
		return exitCode(5)
	}
	return nil
}
