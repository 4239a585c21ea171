package main

import (
	"errors"

	"acsd/internal/approve"
)

type approveCommand struct {
	Result string `arg:"" optional:"" help:"A file holding the escalate result, or - for standard input."`
	NewKey string `env:"-" placeholder:"NAME" xor:"key" help:"Write a new key pair to NAME.key and NAME.pub, and sign nothing."`
	Key    string `env:"ACSD_APPROVER_KEY" placeholder:"FILE" xor:"key" help:"The approver's private key."`
	approve.Terms
}

func (c *approveCommand) Run(std streams) error {
	session := approve.Session{In: std.in, Out: std.out, Prompt: std.err}
	switch {
	case c.NewKey != "":
		return session.NewKey(c.NewKey)
	case c.Key == "" || c.Result == "":
		return errors.New("give --key and the escalate result to approve, or --new-key")
	default:
		return session.Approve(c.Key, c.Result, c.Terms)
	}
}
