package acsdtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName  = regexp.MustCompile(`^(?:#|//) ([\w/-]+\.\w+)\n`)
)

// printed starts a comment that gives the output of the command above it. In it, … stands for any text.
const printed = "# → "

// Commands returns the sh blocks of a Markdown page. A block that
// begins with a file's name in a comment is a command to write that file.
func Commands(t testing.TB, page string) []string {
	t.Helper()
	text, err := os.ReadFile(page)
	Must(t, err)
	var blocks []string
	for _, match := range codeBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1) {
		if match[1] == "sh" {
			blocks = append(blocks, match[2])
		} else if name := fileName.FindStringSubmatch(match[2]); name != nil {
			blocks = append(blocks, fmt.Sprintf("mkdir -p %s && cat >%s <<'END'\n%sEND\n", path.Dir(name[1]), name[1], match[2]))
		}
	}
	return blocks
}

// Follow runs commands from the manual as written, in an empty directory, and checks what they are said
// to print. The command acsd is binary, and it and curl meet on a free port in place of the default one.
func Follow(t testing.TB, binary string, commands ...string) {
	t.Helper()
	home, address, script := t.TempDir(), FreeAddress(t), strings.Join(commands, "\n")
	Must(t, os.Symlink(binary, filepath.Join(home, "acsd")))
	Files{".curlrc": fmt.Sprintf("connect-to = \"::%s\"\nnoproxy = \"*\"\nretry = 60\nretry-delay = 1\nretry-connrefused\n", address)}.Write(t, home)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	const stopServers = `trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT` + "\n"
	shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", stopServers+script) //nolint:gosec // running the page is the job
	shell.Dir, shell.WaitDelay = t.TempDir(), time.Second
	shell.Env = append(os.Environ(), "PATH="+home+":"+os.Getenv("PATH"), "CURL_HOME="+home, "ACSD_LISTEN="+address)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !strings.Contains(script, printed) {
		t.Fatal("the commands are not said to print anything")
	}
	rest := string(output)
	for line := range strings.Lines(script) {
		if want, ok := strings.CutPrefix(strings.TrimSpace(line), printed); ok {
			found := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*?")).FindStringIndex(rest)
			if found == nil {
				t.Fatalf("%s is not in what is left of the output:\n%s", want, rest)
			}
			rest = rest[found[1]:]
		}
	}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
