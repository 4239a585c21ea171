//go:build e2e

package kubernetes

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const examples = "../../deploy/kubernetes/examples/"

func TestManifests(t *testing.T) {
	c, tokens := newCluster(t), t.TempDir()+"/tokens.yaml"
	agentToken, metricsToken := rig.Mint(t, tokens, "decide"), rig.Mint(t, tokens, "metrics")
	c.kubectl(t, "create", "namespace", "agents")
	c.kubectl(t, "label", "namespace", "agents", "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	c.kubectl(t, "create", "secret", "generic", "acsd-tokens", "--from-file", tokens)

	// serves starts a pod, and checks that it decides as the ConfigMap says for those whom the Secret names.
	serves := func(t *testing.T, p pod) *rig.Caller {
		caller := c.run(t, p)
		const fetch = `{"snapshot": {"tool_call": {"name": "fetch_url", "args": {"url": "https://%s/"}}}}`
		if answer := caller.Decide("pre_tool_call", fmt.Sprintf(fetch, "docs.example.com")); answer.Status != http.StatusUnauthorized {
			t.Errorf("with no token: %v", answer)
		}
		caller.Token = agentToken
		rig.Contains(t, caller.Decide("pre_tool_call", fmt.Sprintf(fetch, "docs.example.com")).Body, `"decision":"allow"`)
		rig.Contains(t, caller.Decide("pre_tool_call", fmt.Sprintf(fetch, "example.org")).Body, `"decision":"deny","reason":"egress`)
		rig.Contains(t, caller.Decide("output", `{"snapshot": {"output": "4111 1111 1111 1111"}}`).Body, `"decision":"transform"`)
		return caller
	}

	for _, form := range []struct {
		example, workload string
		replicas          int
	}{{"replicated", "acsd", 3}, {"sidecar", "agent", 1}} {
		t.Run(form.example, func(t *testing.T) {
			c.kubectl(t, "apply", "--validate=strict", "-k", examples+form.example)
			p := c.pods(t, "app.kubernetes.io/name="+form.workload, form.replicas)[0]
			prometheus := c.scrape(t, p, serves(t, p), metricsToken)
			prometheus.Finds(t, fmt.Sprintf(`acsd_decisions_total{job="acsd/agents/%s", instance=%q, decision="allow"} == 1`, form.workload, p.Metadata.Name))
		})
	}

	t.Run("the service, the budget and the network policy select the replicas", func(t *testing.T) {
		for object, field := range map[string]string{
			"service": ".spec.selector", "poddisruptionbudget": ".spec.selector.matchLabels", "networkpolicy": ".spec.podSelector.matchLabels",
		} {
			selector := c.kubectl(t, "get", object, "acsd", "-o", "go-template={{range $k, $v := "+field+"}}{{$k}}={{$v}},{{end}}")
			c.pods(t, strings.TrimSuffix(selector, ","), 3)
		}
	})

	t.Run("the namespace refuses a pod that is not restricted", func(t *testing.T) {
		output, err := c.command(t, "run", "loose", "--image", "acsd").CombinedOutput()
		if err == nil || !strings.Contains(string(output), `forbidden: violates PodSecurity "restricted`) {
			t.Errorf("%v: %s", err, output)
		}
	})

	t.Run("an overlay with TLS and its own policy", func(t *testing.T) {
		dir := t.TempDir()
		rig.Run(t, "cp", "-R", "../../deploy/kubernetes", dir+"/acsd")
		rig.Run(t, "cp", dir+"/acsd/policy/manifest.yaml", dir+"/acsd/policy/agent.rego", dir)
		_, overlay, _ := strings.Cut(rig.Read(t, "../../docs/deploy.md"), "```yaml\n")
		overlay, _, _ = strings.Cut(overlay, "```")
		acsdtest.Files{"kustomization.yaml": overlay + "labels: [{pairs: {overlay: mine}, includeTemplates: true}]\n"}.Write(t, dir)
		c.kubectl(t, "create", "secret", "tls", "acsd-tls", "--cert", c.certificate(), "--key", c.key())
		c.kubectl(t, "apply", "--validate=strict", "-k", dir)
		// No new pod becomes ready here, so the rollout must stop at one, with the old ones in place.
		rig.Contains(t, serves(t, c.pods(t, "overlay=mine", 1)[0]).URL, "https://")
		c.pods(t, "app.kubernetes.io/name=acsd,!overlay", 3)
	})
}

// scrape marks a pod as running, and starts a Prometheus that must discover it. Only the address that it finds is changed.
func (c cluster) scrape(t *testing.T, p pod, caller *rig.Caller, token string) *rig.Prometheus {
	c.kubectl(t, "patch", "pod", p.Metadata.Name, "--subresource", "status", "-p", `{"status": {"phase": "Running", "podIP": "127.0.0.1"}}`)
	config := rig.Edit(t, rig.Read(t, "../../deploy/prometheus/kubernetes.yaml"), "role: pod", "role: pod\n        kubeconfig_file: "+c.kubeconfig())
	return rig.StartPrometheus(t, config+fmt.Sprintf(`      - {action: keep, source_labels: [__address__], regex: "127.0.0.1:8484"}
      - {target_label: __address__, replacement: %q}
global: {scrape_interval: 1s}
`, strings.TrimPrefix(caller.URL, "http://")), token)
}
