// Package approve puts an escalated action in front of a person, and signs their approval of it.
package approve

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acsd/internal/grant"
	"acsd/internal/source"
	"acsd/internal/terminal"
	"acsd/internal/value"
)

// The smallest terminal that is usual.
const screenRows, screenColumns = 24, 80

// Terms are what a grant says beside the action.
type Terms struct {
	Manifest string        `default:"default" env:"-" help:"The manifest that escalated the action."`
	Approver string        `placeholder:"NAME" help:"The approver's name in the audit log. Without this, the name of the key file."`
	Expires  time.Duration `default:"15m" env:"-" help:"How long the grant lasts."`
	Yes      bool          `env:"-" help:"Sign without asking."`
}

// Session is a person at a terminal. Only the grant goes to Out, so that it can be piped.
type Session struct {
	In          io.Reader
	Out, Prompt io.Writer
}

// NewKey writes name.key and name.pub, and overwrites neither.
func (s Session) NewKey(name string) error {
	private, public, err := grant.NewKey()
	if err != nil {
		return err
	}
	if err := create(name+".key", private, 0o600); err != nil {
		return err
	}
	if err := create(name+".pub", public, 0o644); err != nil {
		return errors.Join(err, os.Remove(name+".key"))
	}
	_, err = fmt.Fprintf(s.Prompt, "Keep %[1]s.key secret, and list %[1]s.pub under keys in the manifest's signed_grant resolver.\n", name)
	return err
}

func create(path string, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// Approve shows the action in an escalate result, asks, and prints a grant for it.
func (s Session) Approve(keyFile, resultFile string, terms Terms) error {
	if terms.Expires < time.Second {
		return errors.New("--expires must be at least a second")
	}
	keyData, err := os.ReadFile(keyFile)
	if err != nil {
		return err
	}
	key, err := grant.ParsePrivateKey(keyData)
	if err != nil {
		return fmt.Errorf("%s %w", keyFile, err)
	}
	result, err := s.read(resultFile)
	if err != nil {
		return err
	}
	identity, err := identify(result)
	if err != nil {
		return err
	}
	s.show(result, identity, terms)
	if !terms.Yes {
		if err := s.ask(resultFile == "-"); err != nil {
			return err
		}
	}
	approver := cmp.Or(terms.Approver, strings.TrimSuffix(filepath.Base(keyFile), filepath.Ext(keyFile)))
	token, claims, err := grant.Sign(key, approver, terms.Manifest, identity, time.Now().Add(terms.Expires))
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Prompt, "Signed grant %s. To revoke it, add that id to the manifest's revocation list.\n", claims.ID)
	_, err = fmt.Fprintln(s.Out, token)
	return err
}

func (s Session) read(file string) (result value.Value, err error) {
	var data []byte
	if file == "-" {
		data, err = io.ReadAll(s.In)
	} else {
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return result, err
	}
	if result, err = value.Parse(source.Text(data)); err != nil {
		return result, fmt.Errorf("the result is not valid JSON: %w", err)
	}
	return result, nil
}

// identify hashes what will be shown, and trusts no identity that came with it.
func identify(result value.Value) (string, error) {
	input := result.Get("policy_input")
	if result.Get("verdict").Get("decision").Str() != "escalate" || input.Kind() != value.ObjectKind {
		return "", errors.New("only an escalate result, with its policy_input, can be approved")
	}
	identity := value.Identity(input)
	if identity != result.Get("enforced_identity").Str() {
		return "", errors.New("the result's policy_input does not match its enforced_identity; it was altered, perhaps by a program that rewrote a number such as 1.0")
	}
	return identity, nil
}

// show prints all that the grant covers, with the action last, where the eye is when the question comes.
func (s Session) show(result value.Value, identity string, terms Terms) {
	input := result.Get("policy_input")
	target := input.Get("policy_target")
	snapshot := input.Get("snapshot")
	if path, err := value.ParsePath(target.Get("path").Str()); err == nil {
		if found, _ := path.Resolve(snapshot); value.Equal(found, target.Get("value")) {
			snapshot, _ = path.Replace(snapshot, value.String("(the action, below)"))
		}
	}
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(s.Prompt, "%-12s%s\n", label, terminal.Escape(text))
		}
	}
	block := func(label string, v value.Value) string {
		var indented bytes.Buffer
		_ = json.Indent(&indented, value.AppendJSON(nil, v), strings.Repeat(" ", 12), "  ") // it is valid JSON
		fmt.Fprintf(s.Prompt, "%-12s%s\n", label, terminal.EscapeLines(indented.String()))
		return indented.String()
	}
	block("Snapshot", snapshot)
	if annotations := input.Get("annotations"); annotations.Len() > 0 {
		block("Annotations", annotations)
	}
	// The verdict is not part of the identity, so whoever passed it on could have reworded it.
	said := result.Get("verdict").Get("reason").Str() + " " + result.Get("verdict").Get("message").Str()
	line("Said to be", terminal.Shorten(strings.TrimSpace(said), 200))
	line("Identity", identity)
	line("Manifest", terms.Manifest)
	line("Valid for", terms.Expires.String())
	line("Checkpoint", input.Get("intervention_point").Str())
	line("Tool", input.Get("tool").Get("name").Str())
	// An agent could pad its arguments to push the one that matters off the screen.
	if action := block("Action", target.Get("value")); strings.Count(action, "\n")+len(action)/screenColumns >= screenRows {
		line("Careful", "The action may not fit on one screen. Read it from its start, above.")
	}
}

// ask reads the answer from the terminal if standard input held the result, so that whoever wrote that cannot answer too.
func (s Session) ask(inputUsed bool) error {
	in := s.In
	if inputUsed {
		tty, err := os.Open("/dev/tty")
		if err != nil {
			return errors.New("there is no terminal to ask on; give the result as a file, or pass --yes")
		}
		defer tty.Close()
		in = tty
	}
	fmt.Fprint(s.Prompt, "Approve exactly this action? [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not approved")
	}
	return nil
}
