package main

import (
	"errors"
	"fmt"
	"time"

	"acsd/internal/access"
)

type tokenCommand struct {
	File     string         `required:"" env:"ACSD_TOKENS" placeholder:"FILE" help:"The token file, which is created if need be."`
	Name     string         `required:"" env:"-" help:"The caller's name in the audit log."`
	Can      []access.Scope `default:"decide" env:"-" enum:"decide,inline,operate,metrics" help:"What the caller may do: ${enum}."`
	Manifest []string       `default:"*" env:"-" help:"The manifests that it may use; * means all."`
	Expires  time.Duration  `env:"-" help:"How long the token lasts, such as 720h. Without this it does not expire."`
}

func (c *tokenCommand) Run(std streams) error {
	var expires time.Time
	if c.Expires < 0 {
		return errors.New("--expires must not be negative")
	} else if c.Expires > 0 {
		expires = time.Now().Add(c.Expires)
	}
	token, err := access.Mint(c.File, access.Caller{Name: c.Name, Scopes: c.Can, Manifests: c.Manifest}, expires)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(std.out, token)
	return err
}
