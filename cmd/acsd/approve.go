package main

import (
	"errors"

	"acsd/internal/approve"
)

type approveCommand struct {
	Result string `arg:"" optional:"" help:"A file holding the escalate result, or - for standard input."`
	NewKey string `env:"-" placeholder:"NAME" help:"Write a new key pair to NAME.key and NAME.pub, and sign nothing."`
	Key    string `env:"ACSD_APPROVER_KEY" placeholder:"FILE" help:"The approver's private key."`
	approve.Terms
}

// Validate lets --key stand beside --new-key, since it may come from the environment.
func (c *approveCommand) Validate() error {
	if signs := c.NewKey == ""; signs != (c.Result != "") || signs && c.Key == "" {
		return errors.New("give either --key and the escalate result to approve, or --new-key")
	}
	return nil
}

func (c *approveCommand) Run(std streams) error {
	session := approve.Session{In: std.in, Out: std.out, Prompt: std.err}
	if c.NewKey != "" {
		return session.NewKey(c.NewKey)
	}
	return session.Approve(c.Key, c.Result, c.Terms)
}
