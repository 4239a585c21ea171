//go:build e2e

package kubernetes

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

// cluster is a control plane on loopback, with no node.
type cluster struct{ dir string }

func newCluster(t *testing.T) cluster {
	c, token := cluster{t.TempDir()}, rand.Text()
	etcd, peers := "http://"+acsdtest.FreeAddress(t), "http://"+acsdtest.FreeAddress(t)
	rig.Start(t, rig.Command(t, "etcd", "--data-dir", c.dir+"/etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers))
	(&rig.Caller{URL: etcd}).Await(t, "/health")

	address := acsdtest.FreeAddress(t)
	host, port, _ := strings.Cut(address, ":")
	acsdtest.Files{"tokens.csv": token + ",admin,admin,system:masters\n", "kubeconfig": fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: tls.crt}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: agents}}]
current-context: test
`, address, token)}.Write(t, c.dir)
	rig.Run(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:"+host,
		"-keyout", c.key(), "-out", c.certificate())
	rig.Start(t, rig.Command(t, "kube-apiserver", "--etcd-servers", etcd,
		"--bind-address", host, "--secure-port", port, "--advertise-address", host, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", c.certificate(), "--tls-private-key-file", c.key(), "--token-auth-file", c.dir+"/tokens.csv", "--authorization-mode", "RBAC",
		"--service-account-issuer", "test", "--service-account-key-file", c.key(), "--service-account-signing-key-file", c.key(),
		"--service-cluster-ip-range", "10.0.0.0/24"))
	acsdtest.Eventually(t, "the API server was ready", func() bool { return c.command(t, "get", "--raw", "/readyz").Run() == nil })
	rig.Start(t, rig.Command(t, "kube-controller-manager", "--kubeconfig", c.kubeconfig(), "--secure-port", "0", "--leader-elect=false",
		"--controllers", "deployment,replicaset,serviceaccount,horizontalpodautoscaling", "--horizontal-pod-autoscaler-sync-period", "1s"))
	return c
}

func (c cluster) kubeconfig() string  { return c.dir + "/kubeconfig" }
func (c cluster) certificate() string { return c.dir + "/tls.crt" }
func (c cluster) key() string         { return c.dir + "/tls.key" }

func (c cluster) command(t *testing.T, args ...string) *exec.Cmd {
	return rig.Command(t, append([]string{"kubectl", "--kubeconfig", c.kubeconfig(), "--cache-dir", c.dir + "/cache", "--warnings-as-errors"}, args...)...)
}

func (c cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return rig.Output(t, c.command(t, args...))
}

func (c cluster) get(t *testing.T, into any, args ...string) {
	t.Helper()
	acsdtest.Must(t, json.Unmarshal([]byte(c.kubectl(t, append([]string{"get", "-o", "json"}, args...)...)), into))
}
