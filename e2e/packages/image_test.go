//go:build e2e

package packages

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const caRoots = "/etc/ssl/certs/ca-certificates.crt"

func TestImage(t *testing.T) {
	storage := t.TempDir()
	buildah := func(args ...string) string {
		return rig.Run(t, append([]string{"buildah", "--storage-driver", "vfs", "--root", storage + "/root", "--runroot", storage + "/run"}, args...)...)
	}
	build := []string{"build", "--isolation", "chroot", "--pull-never", "--format", "docker"}
	buildah(append(build, "-t", "go", goImage(t))...)
	for mount, variable := range map[string]string{"/go-root:ro": "GOROOT", "/go-modules:ro": "GOMODCACHE", "/go-cache": "GOCACHE"} {
		build = append(build, "--volume", rig.Run(t, "go", "env", variable)+":"+mount)
	}
	buildah(append(build, "--build-arg", "GO_IMAGE=localhost/go", "--build-arg", "VERSION="+version, "-t", "acsd", checkout(t))...)

	var image struct {
		Docker struct {
			Config struct {
				User                 string
				Env, Entrypoint, Cmd []string
				Healthcheck          struct{ Test []string }
			}
		}
	}
	acsdtest.Must(t, json.Unmarshal([]byte(buildah("inspect", "--type", "image", "acsd")), &image))
	config := image.Docker.Config
	if config.User != "65532:65532" || !slices.Contains(config.Env, "ACSD_LISTEN=:8484") {
		t.Errorf("the image is configured as %+v", config)
	}
	jail := &rig.Jail{Root: buildah("mount", buildah("from", "--pull-never", "acsd")), User: 65532, Env: config.Env}
	if got, want := files(t, jail.Root), []string{"/LICENSE", "/acsd", caRoots}; !slices.Equal(got, want) {
		t.Errorf("the image holds %v, and should hold %v", got, want)
	}
	t.Log(rig.Run(t, "du", "-sb", jail.Root))
	rig.Contains(t, rig.Output(t, jail.Command(t, "/acsd", "--version")), version)

	health := config.Healthcheck.Test[1:]
	jail.Env = append(jail.Env, "ACSD_LISTEN="+acsdtest.FreeAddress(t))
	if jail.Command(t, health...).Run() == nil {
		t.Error("the health check passes with no server")
	}
	caller := &rig.Caller{URL: "http://" + jail.Serve(t, slices.Concat(config.Entrypoint, config.Cmd)...)}
	decides(t, caller)
	rig.Output(t, jail.Command(t, health...))
}

// goImage returns the context of an image that stands in for Go's: this machine's shell and CA roots, with its Go to be mounted.
func goImage(t *testing.T) string {
	dir := acsdtest.Files{"Dockerfile": `FROM scratch
COPY root /
ENV PATH=/go-root/bin GOMODCACHE=/go-modules GOCACHE=/go-cache GOTMPDIR=/ GOPROXY=off GOTOOLCHAIN=local
`}.Write(t, t.TempDir())
	acsdtest.Must(t, os.Mkdir(dir+"/root", 0o755))
	libraries := regexp.MustCompile(`/\S+`).FindAllString(rig.Run(t, "ldd", "/bin/sh"), -1)
	rig.Run(t, slices.Concat([]string{"cp", "--dereference", "--parents", "-t", dir + "/root", "/bin/sh", caRoots}, libraries)...)
	return dir
}

func files(t *testing.T, root string) (names []string) {
	acsdtest.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, strings.TrimPrefix(path, root))
		}
		return err
	}))
	return names
}
