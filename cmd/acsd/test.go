package main

import (
	"context"
	"errors"
	"os"
	"regexp"

	"acsd/internal/engine"
	"acsd/internal/policytest"
)

type testCommand struct {
	Paths       []string       `arg:"" optional:"" name:"path" default:"." help:"A directory, a test file or a manifest file."`
	Mutate      bool           `env:"-" help:"Garble each field of every denied or escalated case, and report what gets it allowed."`
	Only        *regexp.Regexp `name:"run" short:"r" env:"-" placeholder:"REGEXP" help:"Run only the tests whose names match."`
	Verbose     bool           `short:"v" env:"-" help:"List every test, with what it prints."`
	MinCoverage int            `env:"-" placeholder:"PERCENT" help:"Fail unless the tests make this share of the rules fire."`
	JUnit       string         `name:"junit" env:"-" placeholder:"FILE" help:"Also write the results as JUnit XML."`
	engine.Settings
}

func (c *testCommand) Validate() error {
	if c.MinCoverage < 0 || c.MinCoverage > 100 {
		return errors.New("--min-coverage must be from 0 to 100")
	}
	return c.Settings.Validate()
}

func (c *testCommand) Run(ctx context.Context, std streams) error {
	report := policytest.Run(ctx, c.Paths, policytest.Options{Settings: c.Settings, Only: c.Only, Mutate: c.Mutate, MinCoverage: c.MinCoverage})
	report.Print(std.out, c.Verbose)
	if c.JUnit != "" {
		if err := os.WriteFile(c.JUnit, report.JUnit(), 0o666); err != nil { //nolint:gosec // the umask decides, as for any report
			return err
		}
	}
	if !report.OK() {
		return exitCode(1)
	}
	return nil
}
