package main

import (
	"context"
	"runtime"

	"acsd/internal/mcpproxy"
)

type mcpCommand struct {
	mcpproxy.Upstream
	mcpproxy.Options
}

func (c *mcpCommand) Run(ctx context.Context, std streams) error {
	upstream, err := c.Transport(std.err)
	if err != nil {
		return err
	}
	if !c.InProcess() {
		// A call is a chain of hand-offs between goroutines, and waking a second thread for each only costs time.
		runtime.GOMAXPROCS(1)
	}
	return mcpproxy.Run(ctx, c.Options, mcpproxy.Streams(std.in, std.out), upstream, std.err)
}
