//go:build e2e

package kubernetes

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

type pod struct {
	Metadata struct{ Name string }
	Spec     struct {
		InitContainers, Containers []container
		Volumes                    []volume
	}
}

type container struct {
	Name  string
	Args  []string
	Env   []struct{ Name, Value string }
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	SecurityContext                             struct{ RunAsUser uint32 }
	StartupProbe, ReadinessProbe, LivenessProbe probe
}

type probe struct {
	HTTPGet struct {
		Scheme, Path string
		Port         any
	}
}

type volume struct {
	Name      string
	ConfigMap *struct{ Name string }
	Secret    *struct{ SecretName string }
}

// pods waits until the controllers have made n pods, which admission must therefore have let in.
func (c cluster) pods(t *testing.T, selector string, n int) []pod {
	var list struct{ Items []pod }
	acsdtest.Eventually(t, fmt.Sprint(selector, " had ", n, " pods"), func() bool {
		list.Items = nil
		c.get(t, &list, "pods", "-l", selector)
		return len(list.Items) == n
	})
	return list.Items
}

// run does a kubelet's work for the acsd container of a pod, and returns a caller once its probes pass.
func (c cluster) run(t *testing.T, p pod) *rig.Caller {
	all := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
	acsd := all[slices.IndexFunc(all, func(c container) bool { return c.Name == "acsd" })]
	jail := rig.NewJail(t, "/acsd", acsd.SecurityContext.RunAsUser)
	for _, variable := range acsd.Env {
		jail.Env = append(jail.Env, variable.Name+"="+variable.Value)
	}
	port := acsd.Ports[0]
	if !slices.Contains(jail.Env, fmt.Sprint("ACSD_LISTEN=:", port.ContainerPort)) {
		t.Errorf("with %v, nothing listens on the container's port", jail.Env)
	}
	for _, m := range acsd.VolumeMounts {
		v := p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == m.Name })]
		mount(t, jail, m.MountPath, c.content(t, v))
	}
	address := jail.Serve(t, append([]string{"/acsd"}, acsd.Args...)...)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(rig.Read(t, c.certificate())))
	caller := &rig.Caller{Client: http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	for _, probe := range []probe{acsd.StartupProbe, acsd.ReadinessProbe, acsd.LivenessProbe} {
		if get := probe.HTTPGet; get.Port != port.Name && get.Port != float64(port.ContainerPort) {
			t.Errorf("a probe asks the port %v", get.Port)
		}
		caller.URL = strings.ToLower(probe.HTTPGet.Scheme) + "://" + address
		caller.Await(t, probe.HTTPGet.Path)
	}
	return caller
}

func (c cluster) content(t *testing.T, v volume) map[string]string {
	var configMap struct{ Data map[string]string }
	var secret struct{ Data map[string][]byte }
	if v.ConfigMap != nil {
		c.get(t, &configMap, "configmap", v.ConfigMap.Name)
	} else if v.Secret != nil {
		c.get(t, &secret, "secret", v.Secret.SecretName)
		configMap.Data = map[string]string{}
		for name, data := range secret.Data {
			configMap.Data[name] = string(data)
		}
	}
	return configMap.Data
}

// mount lays files out as the kubelet does: each is a link through ..data to a hidden directory.
func mount(t *testing.T, jail *rig.Jail, dir string, files map[string]string) {
	const version = "..2000_01_01_00_00_00.1"
	for name, content := range files {
		jail.Add(t, path.Join(dir, version, name), content, 0o644)
		acsdtest.Must(t, os.Symlink("..data/"+name, path.Join(jail.Root, dir, name)))
	}
	if len(files) > 0 {
		acsdtest.Must(t, os.Symlink(version, path.Join(jail.Root, dir, "..data")))
	}
}
