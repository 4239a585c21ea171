package main

import (
	"context"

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
	return mcpproxy.Run(ctx, c.Options, mcpproxy.Streams(std.in, std.out), upstream, std.err)
}
