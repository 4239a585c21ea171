package main

import (
	"context"
	"os/signal"
	"syscall"

	"acsd/internal/hook"
	"acsd/internal/host"
)

type hookCommand struct {
	Client string `arg:"" enum:"claude-code,codex,gemini" help:"The agent that runs the hook: ${enum}."`
	host.Options
}

func (c *hookCommand) Run(ctx context.Context, std streams) error {
	// Dying of a signal is not exit code 2, so the agent would go ahead.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	defer stop()
	return exitCode(hook.Run(ctx, c.Client, c.Options, std.in, std.out, std.err))
}
