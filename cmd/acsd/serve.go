package main

import (
	"context"
	"net/http"
	"time"

	"acsd/internal/engine"
	"acsd/internal/server"
	"acsd/internal/store"
)

type serverCommands struct {
	Serve serveCommand `cmd:"" help:"Serve decisions over HTTP."`
}

type serveCommand struct {
	Listen   string `default:"127.0.0.1:8484" help:"Address to listen on."`
	Policies string `placeholder:"PATH" help:"A policy root. Without one, the embedded default policy."`
	engine.Settings
}

func (c *serveCommand) Run(ctx context.Context) error {
	revision, err := store.Load(ctx, c.Policies, c.StoreOptions())
	if err != nil {
		return err
	}
	s := &http.Server{Addr: c.Listen, Handler: server.Local(revision, c.Settings), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = s.Close() })
	return s.ListenAndServe()
}
