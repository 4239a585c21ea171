//go:build e2e

package packages

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

const version = "v1.2.3"

func TestArchive(t *testing.T) {
	source := checkout(t)
	shell(t, source, `git init -q && git remote add origin https://example.invalid/acsd/acsd.git && goreleaser check`)
	// Each further target would compile OPA again.
	acsdtest.Files{".goreleaser.yaml": rig.Edit(t, rig.Read(t, source+"/.goreleaser.yaml"),
		"[linux, darwin, windows]", "["+runtime.GOOS+"]", "[amd64, arm64]", "["+runtime.GOARCH+"]")}.Write(t, source)
	shell(t, source, `git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm test && git tag `+version)
	shell(t, source, `goreleaser release --skip=publish`)

	archive, unpacked := "acsd_"+version[1:]+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", t.TempDir()
	rig.Contains(t, shell(t, source+"/dist", `sha256sum --check checksums.txt`), archive+": OK")
	rig.Run(t, "tar", "-xzf", source+"/dist/"+archive, "-C", unpacked)
	shell(t, unpacked, `ls LICENSE README.md docs/deploy.md deploy/systemd/acsd.service`)
	if got := shell(t, unpacked, `./acsd --version`); got != version {
		t.Errorf("the version is %s", got)
	}
	rig.Contains(t, shell(t, "../..", `ACSD_BIN=`+unpacked+`/acsd go test ./cmd/acsd -count=1 -v -run '^TestReadme$'`), "--- PASS: TestReadme")
}

func TestSystemdUnit(t *testing.T) {
	unit := rig.Read(t, "../../deploy/systemd/acsd.service")
	path := acsdtest.Files{"acsd.service": rig.Edit(t, unit, "/usr/local/bin/acsd", rig.Acsd())}.Write(t, t.TempDir()) + "/acsd.service"
	// A misspelt setting is only a warning.
	if output, err := rig.Command(t, "systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(output), "acsd.service") {
		t.Errorf("%v: %s", err, output)
	}
	report := rig.Run(t, "systemd-analyze", "security", "--offline=true", "--threshold=15", path)
	t.Log(report[strings.LastIndexByte(report, '\n')+1:])

	const user = 61184
	setting := func(name string) (values []string) {
		for _, match := range regexp.MustCompile(`(?m)^`+name+`=(.*)`).FindAllStringSubmatch(unit, -1) {
			values = append(values, strings.Fields(match[1])...)
		}
		return values
	}
	jail := rig.NewJail(t, "/usr/local/bin/acsd", user)
	jail.Env = setting("Environment")
	logs := jail.Root + "/var/log/" + setting("LogsDirectory")[0]
	acsdtest.Must(t, os.MkdirAll(logs, 0o755))
	acsdtest.Must(t, os.Chown(logs, user, user))
	shell(t, jail.Root, `mkdir -p etc/acsd && cp -R `+rig.Repository(t, "policies/default")+` etc/acsd/policy`)
	decides(t, &rig.Caller{URL: "http://" + jail.Serve(t, setting("ExecStart")...)})
	acsdtest.Eventually(t, "the deny was audited", func() bool { return strings.Contains(rig.Read(t, logs+"/audit.jsonl"), "destructive_command") })
}

func TestCompose(t *testing.T) {
	source := checkout(t)
	setup := regexp.MustCompile(`(?s)\n(cd deploy/compose\n.*?)docker compose up`).FindStringSubmatch(rig.Read(t, "../../docs/deploy.md"))
	shell(t, source, `acsd() { "$ACSD_BIN" "$@"; }; `+setup[1])
	// config reads files, and needs no engine.
	config := shell(t, source+"/deploy/compose", `docker-compose config`)
	mounted := regexp.MustCompile(`(?:source|file|context): (/.*)`).FindAllStringSubmatch(config, -1)
	if len(mounted) == 0 {
		t.Fatal(config)
	}
	for _, match := range mounted {
		if info, err := os.Stat(match[1]); err != nil || info.Mode()&0o004 == 0 {
			t.Errorf("a container's user could not read %s: %v", match[1], err)
		}
	}
}

// decides checks that a server has the default policy.
func decides(t *testing.T, caller *rig.Caller) {
	caller.Await(t, "/readyz")
	for command, decision := range map[string]string{"git status": "allow", "sudo rm -rf /": "deny"} {
		answer := caller.Decide("pre_tool_call", `{"snapshot": {"tool_call": {"name": "bash", "args": {"command": "`+command+`"}}}}`)
		rig.Contains(t, answer.Body, `"decision":"`+decision+`"`)
	}
}

// checkout returns a copy of the working tree, without what git ignores.
func checkout(t *testing.T) string {
	dir := t.TempDir()
	shell(t, "../..", `git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C `+dir)
	return dir
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := rig.Command(t, "bash", "-euo", "pipefail", "-c", script)
	command.Dir = dir
	return rig.Output(t, command)
}
