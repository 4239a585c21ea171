//go:build e2e

package monitoring

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const rules, ruleTests = "../../deploy/prometheus/rules.yaml", "../../deploy/prometheus/rules_test.yaml"

func TestRules(t *testing.T) {
	rig.Run(t, "promtool", "check", "rules", "--lint-fatal", rules)
	rig.Run(t, "promtool", "test", "rules", ruleTests)
}

func TestEachAlertHasBothCasesAndARunbook(t *testing.T) {
	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []any `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	acsdtest.Must(t, yaml.Unmarshal([]byte(rig.Read(t, ruleTests)), &file))
	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			fires[c.Alertname] = fires[c.Alertname] || len(c.Alerts) > 0
			quiet[c.Alertname] = quiet[c.Alertname] || len(c.Alerts) == 0
		}
	}
	for _, alert := range matches(t, `alert: (\w+)`, rig.Read(t, rules)) {
		if !fires[alert] || !quiet[alert] {
			t.Errorf("%s is shown firing: %t, and quiet: %t", alert, fires[alert], quiet[alert])
		}
		rig.Contains(t, rig.Read(t, "../../docs/monitoring.md"), "\n### "+alert+"\n")
	}
}

func TestUnderTraffic(t *testing.T) {
	live, prometheus := start(t)

	t.Run("every series that a rule reads or records exists", func(t *testing.T) {
		for _, name := range matches(t, `((?:\w+:)?acsd_[\w:]+)`, rig.Read(t, rules)) {
			prometheus.Finds(t, name)
		}
		if answer := prometheus.Get("/api/v1/rules"); strings.Contains(answer.Body, `"health":"err"`) {
			t.Error(answer.Body)
		}
	})
	t.Run("every dashboard query returns data", func(t *testing.T) {
		for _, query := range dashboardQueries(t) {
			prometheus.Finds(t, query)
		}
	})
	t.Run("only an enforced choice is a policy deny", func(t *testing.T) {
		prometheus.Finds(t, `checkpoint:acsd_policy_denies:rate5m{manifest="default"} > 0`)
		prometheus.Finds(t, `checkpoint:acsd_fail_closed:rate5m{manifest="faulty"} > 0`)
		prometheus.Finds(t, `checkpoint:acsd_policy_denies:ratio_rate5m{manifest="faulty"} < 0.05`) // the two counters are not read at one instant
		prometheus.Finds(t, `acsd_decisions_total{manifest="trial", decision="deny", mode="evaluate_only"} > 0`)
		prometheus.Finds(t, `acsd_shadow_decisions_total{manifest="trial", shadow="deny", live="allow"} > 0`)
		prometheus.Finds(t, `checkpoint:acsd_policy_denies:ratio_rate5m{manifest="trial"} == 0`)
	})
	t.Run("real faults start their alerts", func(t *testing.T) {
		prometheus.Finds(t, `ALERTS{alertname="AcsdDenySpike", manifest="default", checkpoint="input"}`)
		prometheus.Finds(t, `ALERTS{alertname="AcsdFailingClosed", manifest="faulty"}`)
		prometheus.Finds(t, `ALERTS{alertname="AcsdInvalidRequests", reason="runtime_error:request_invalid"}`)
		if prometheus.Has(t, `ALERTS{alertname=~"AcsdPolicy.*"} or ALERTS{alertname="AcsdFailingClosed", manifest!="faulty"}`) {
			t.Error("an alert started without its fault")
		}
		acsdtest.Files{"trial/manifest.yaml": "policies: ["}.Write(t, live)
		prometheus.Finds(t, `ALERTS{alertname="AcsdPolicyBroken", manifest="trial"}`)
	})
}

// start runs acsd under traffic, and Prometheus as the Compose file configures it. It returns the live policy root.
func start(t *testing.T) (string, *rig.Prometheus) {
	root := func(denyIf string) string {
		files := acsdtest.Files{}
		for dir, body := range map[string]string{".": denyIf, "trial": denyIf, "faulty": "1 / x"} {
			files[dir+"/manifest.yaml"], files[dir+"/policy/p.rego"] = acsdtest.Manifest("input"), acsdtest.DenyIf(body)
		}
		return files.Write(t, t.TempDir())
	}
	live, tokens, address := root("x > 1"), t.TempDir()+"/tokens.yaml", acsdtest.FreeAddress(t)
	agent, metrics := &rig.Caller{URL: "http://" + address, Token: rig.Mint(t, tokens, "decide")}, rig.Mint(t, tokens, "metrics")
	rig.Start(t, rig.Command(t, rig.Acsd(), "serve", "--listen", address, "--tokens", tokens,
		"--policies", live, "--shadow", root("x > 0"), "--reload-grace", "0s", "--timeout", "1m"))

	var traffic sync.WaitGroup
	t.Cleanup(traffic.Wait)
	traffic.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			for _, request := range []string{
				`{"snapshot": {"x": 0}}`,
				`{"snapshot": {"x": 2}}`,
				`{"snapshot": {"x": 1}, "manifest": "trial"}`,
				`{"snapshot": {"x": 2}, "manifest": "trial", "mode": "evaluate_only"}`,
				`{"snapshot": {"x": 0}, "manifest": "faulty"}`,
				`not JSON`,
			} {
				agent.Decide("input", request)
			}
		}
	})
	config := rig.Edit(t, rig.Read(t, "../../deploy/compose/prometheus.yaml"), "acsd:8484", address, "15s", "1s")
	return live, rig.StartPrometheus(t, config, metrics)
}

// dashboardQueries returns the queries of the panels and the variables, as Grafana sends them with All selected.
func dashboardQueries(t *testing.T) (queries []string) {
	text := rig.Edit(t, rig.Read(t, "../../deploy/grafana/dashboard.json"), "$job", ".*", "$manifest", ".*", "$checkpoint", ".*", "$__rate_interval", "1m")
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	acsdtest.Must(t, json.Unmarshal([]byte(text), &dashboard))
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, variable := range matches(t, `"label_values\((.*?)\)"`, text) {
		series, label, _ := strings.Cut(strings.ReplaceAll(variable, `\"`, `"`), ", ")
		queries = append(queries, series+" unless on ("+label+") vector(0)") // only series that have the label
	}
	return queries
}

// matches returns the first group of each match, of which there must be some.
func matches(t *testing.T, pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	if len(groups) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return groups
}
