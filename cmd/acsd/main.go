// Command acsd decides what an AI agent may do.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is stamped in by the release build.
var version = "devel"

type commands struct {
	Server serverCommands `embed:"" group:"Serve"`
	Policy policyCommands `embed:"" group:"Write policy"`
	Agent  agentCommands  `embed:"" group:"Guard an agent"`

	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`
}

// streams are the standard streams of a command.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// exitCode is returned by a command that has already said all it has to.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageExit is also the code on which coding agents block a tool, so a mistyped hook fails closed.
const usageExit = 2

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	command, err := newParser().Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "acsd: %v\nRun acsd --help for usage.\n", err)
		return usageExit
	}
	command.BindTo(ctx, (*context.Context)(nil))
	err = command.Run(streams{os.Stdin, os.Stdout, os.Stderr})
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "acsd: %v\n", err)
		return 1
	}
	return 0
}

func newParser() *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("acsd"),
		kong.Description("Decides what an AI agent may do, by the Agent Control Specification."),
		kong.DefaultEnvars("ACSD"),
		kong.Vars{"version": version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	)
}
