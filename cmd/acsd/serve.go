package main

import (
	"context"

	"acsd/internal/daemon"
)

type serverCommands struct {
	Serve   serveCommand   `cmd:"" help:"Serve decisions over HTTP."`
	Token   tokenCommand   `cmd:"" help:"Mint a bearer token, and add its hash to a token file."`
	Health  healthCommand  `cmd:"" help:"Exit 0 if the server on this machine is ready."`
	Approve approveCommand `cmd:"" help:"Sign a grant for an escalated action, or make an approver's key."`
}

type serveCommand struct{ daemon.Settings }

func (c *serveCommand) Run(ctx context.Context, std streams) error {
	return daemon.Run(ctx, c.Settings, daemon.Process{Version: version, Stdout: std.out, Stderr: std.err})
}

type healthCommand struct {
	Listen  string `default:"127.0.0.1:8484" help:"The address that the server was given."`
	TLSCert string `name:"tls-cert" placeholder:"FILE" help:"The certificate that the server was given, if any."`
}

func (c *healthCommand) Run(ctx context.Context) error {
	return daemon.Probe(ctx, c.Listen, c.TLSCert != "")
}
