// Package hook answers the hooks of coding agents. Those agents go ahead when a
// hook crashes, stalls or says something they do not understand, so every path
// through this package ends in an answer that they do.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	acsd "acsd/clients/go"
	"acsd/internal/host"
	"acsd/internal/terminal"
	"acsd/internal/value"
)

// blockingExit is the one exit code on which every vendor blocks.
const blockingExit = 2

// Run reads one event from stdin, answers it within the deadline, and returns the exit code.
// The vendor is claude-code, codex or gemini.
func Run(ctx context.Context, vendorName string, options host.Options, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithTimeoutCause(ctx, options.Deadline, fmt.Errorf("the deadline of %s passed", options.Deadline))
	defer cancel()
	v := vendorNamed(vendorName)
	options.Agent = cmp.Or(options.Agent, vendorName)

	var answer reply
	e, err := contain(ctx, func() (event, error) { return readEvent(stdin, v) })
	if err == nil {
		answer, err = contain(ctx, func() (reply, error) { return decide(ctx, v, e, options) })
	}
	if err != nil {
		answer = v.block(e, failureText(e, err))
	}
	var unsaid error
	if !answer.empty() {
		unsaid = answer.write(stdout, e.Name)
	}
	if err = errors.Join(err, unsaid); err == nil {
		return 0
	}
	// Codex blocks only if there is a reason here, and Gemini CLI would obey one that was JSON.
	fmt.Fprintln(stderr, failureText(e, err))
	if unsaid == nil && !v.blocksOnExit(e) {
		return 0
	}
	return blockingExit
}

// contain turns a panic, a signal or the deadline into an error, even while work is stuck in a read.
func contain[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		o := outcome{err: errors.New("an internal error stopped the hook")}
		defer func() {
			_ = recover() // its text may quote the event
			done <- o
		}()
		o.value, o.err = work()
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func failureText(e event, err error) string {
	what := "blocked"
	if e.checkpoint == acsd.PostToolCall {
		what = "the tool ran, so do not call it again, but its result is withheld"
	}
	return fmt.Sprintf("acsd: %s, because it could not be checked: %s", what, terminal.EscapeLines(err.Error()))
}

// decide returns an error only if no policy reached a verdict.
func decide(ctx context.Context, v vendor, e event, options host.Options) (reply, error) {
	client, err := options.Connect(ctx)
	if err != nil {
		return reply{}, err
	}
	defer client.Close()
	guard := acsd.Guard{Client: client, Host: acsd.Host{Agent: options.Agent, Session: e.Session, Facts: e.facts()}}
	subject, result, blocked := guard.Check(ctx, e.step())

	switch verdict := result.Verdict; {
	case result.Err != nil:
		return reply{}, result.Err
	case verdict.Reason == acsd.ReasonUnbound && e.checkpoint == acsd.PostToolCall:
		// As in every client: to report an allowed call as blocked would only get it run again.
		return reply{SystemMessage: "acsd: results are not checked, because the manifest does not bind post_tool_call"}, nil
	case strings.HasPrefix(verdict.Reason, "runtime_error:"):
		return reply{}, errors.New(host.Grounds(verdict))
	case verdict.Decision == acsd.Allow:
		return reply{}, nil // an explicit allow would skip the agent's own permission prompt
	case verdict.Decision == acsd.Warn:
		return reply{SystemMessage: "acsd: warning: " + host.Grounds(verdict)}, nil
	case verdict.Decision == acsd.Transform:
		return transform(v, e, subject, verdict), nil
	case verdict.Decision == acsd.Escalate && !options.NoAsk && v.canAsk(e):
		return permission("ask", "acsd: approval needed: "+host.Grounds(verdict)), nil
	}
	return v.block(e, "acsd: "+terminal.Escape(blocked.Error())), nil
}

// transform blocks unless the vendor is sure to use exactly what the policy made.
func transform(v vendor, e event, subject []byte, verdict acsd.Verdict) reply {
	before, beforeErr := value.Parse(e.subject())
	after, afterErr := value.Parse(subject)
	if beforeErr == nil && afterErr == nil {
		if value.Equal(before, after) {
			return reply{}
		}
		if answer, ok := v.replace(e, before, after); ok {
			answer.SystemMessage = "acsd: changed by policy: " + host.Grounds(verdict)
			return answer
		}
	}
	blocked := acsd.Blocked{Checkpoint: e.checkpoint, Result: acsd.Result{Verdict: verdict}}
	return v.block(e, "acsd: "+terminal.Escape(blocked.Error())+" (the policy asks for a change that this agent's hooks cannot make)")
}
