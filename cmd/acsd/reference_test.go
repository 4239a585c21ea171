package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"acsd/internal/acsdtest"
	"acsd/internal/daemon"
)

const (
	referencePage = "../../docs/reference.md"
	referenceHead = `# Reference

This page is generated from the code. Each flag that has a variable beside it can be set by either. Wrong usage exits 2.
`
	metricsHead = `
## Metrics

These are at ` + "`/metrics`" + `, beside the usual Go and process series. [Monitoring](monitoring.md) says how to use them.

| Series | Type | Labels | Meaning |
|---|---|---|---|
`
)

func TestReference(t *testing.T) {
	page := referenceHead + describeCommands(newParser().Model.Node) + metricsHead + describeMetrics(t)
	if *update {
		acsdtest.Must(t, os.WriteFile(referencePage, []byte(page), 0o600))
	}
	if written, _ := os.ReadFile(referencePage); strings.ReplaceAll(string(written), "\r\n", "\n") != page {
		t.Error("docs/reference.md is out of date; run this test with -update")
	}
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

// describeCommands lists the flags that commands share with serve only under serve.
func describeCommands(root *kong.Node) string {
	var page strings.Builder
	served := map[string]bool{}
	for _, command := range root.Children {
		fmt.Fprintf(&page, "\n## acsd %s\n\n%s\n\n| Argument | Default | Variable | Meaning |\n|---|---|---|---|\n", command.Name, command.Help)
		for _, argument := range command.Positional {
			fmt.Fprintf(&page, "| %s | %s | | %s |\n", quoted(strings.ToUpper(argument.Name)), quoted(argument.Default), argument.Help)
		}
		var shared []string
		for _, flag := range command.Flags {
			variable := strings.Join(slices.DeleteFunc(flag.Envs, func(name string) bool { return name == "-" }), " ")
			row := fmt.Sprintf("| `--%s` | %s | %s | %s |\n", flag.Name, quoted(flag.Default), quoted(variable), flag.Help)
			if served[row] {
				shared = append(shared, "`--"+flag.Name+"`")
			} else if served[row] = command.Name == "serve"; !flag.Hidden {
				page.WriteString(row)
			}
		}
		if shared != nil {
			fmt.Fprintf(&page, "\nAs for `acsd serve`: %s.\n", strings.Join(shared, ", "))
		}
	}
	return page.String()
}

// describeMetrics scrapes a server that has had cause to create each series.
func describeMetrics(t *testing.T) string {
	annotator := httptest.NewServer(http.NotFoundHandler())
	defer annotator.Close()
	root := acsdtest.Files{"policy/p.rego": acsdtest.DenyIf("x == 1"), "manifest.yaml": acsdtest.Manifest("input") + `
    annotations: {judge: {from: $policy_target}}
annotators: {judge: {type: endpoint, url: "` + annotator.URL + `"}}`}.Write(t, t.TempDir())
	settings := daemon.Settings{
		Listen: acsdtest.FreeAddress(t), Policies: root, Shadow: root, AuditLog: "off", MaxConnections: 8, Engine: acsdtest.Settings(),
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- daemon.Run(ctx, settings, daemon.Process{Stderr: new(acsdtest.Output)}) }()
	defer func() { stop(); acsdtest.Must(t, <-stopped) }()

	var rows strings.Builder
	acsdtest.Eventually(t, "the shadow had decided", func() bool {
		for _, checkpoint := range []string{"input", "output"} {
			_, _ = request(http.DefaultClient, "http://"+settings.Listen+"/v1/checkpoints/"+checkpoint, []byte(`{"snapshot":{"x":0}}`))
		}
		text, _ := request(http.DefaultClient, "http://"+settings.Listen+"/metrics", nil)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
		rows.Reset()
		for _, name := range slices.Sorted(maps.Keys(families)) {
			var labels []string
			for _, label := range families[name].GetMetric()[0].GetLabel() {
				labels = append(labels, quoted(label.GetName()))
			}
			if kind := strings.ToLower(families[name].GetType().String()); strings.HasPrefix(name, "acsd_") {
				fmt.Fprintf(&rows, "| `%s` | %s | %s | %s |\n", name, kind, strings.Join(labels, ", "), families[name].GetHelp())
			}
		}
		return families["acsd_shadow_decisions_total"] != nil && families["acsd_annotator_errors_total"] != nil
	})
	return rows.String()
}
