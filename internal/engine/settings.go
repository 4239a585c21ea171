package engine

import (
	"errors"
	"runtime"
	"time"

	"acsd/internal/dispatcher/rego"
	"acsd/internal/store"
)

// Settings decide verdicts, so every command that evaluates takes the same ones as flags.
type Settings struct {
	Timeout              time.Duration `default:"2s" help:"Time allowed for parsing and policy evaluation."`
	MaxSnapshotBytes     int           `default:"16777216" help:"Largest snapshot, as canonical JSON."`
	MaxPolicyOutputBytes int           `default:"16777216" help:"Largest policy output, as canonical JSON."`
	MaxEvalMemoryBytes   int           `default:"134217728" help:"Memory that one evaluation may allocate."`
	MaxEvaluations       int           `default:"0" help:"Evaluations that may run at once; 0 means four for each CPU."`
	LenientBuiltins      bool          `help:"As in OPA, treat a failing builtin as undefined and order values of different types. A deny rule can then vanish."`
	NoInlineManifests    bool          `help:"Refuse manifests sent with a request."`
}

// Validate refuses settings that would deny everything.
func (s Settings) Validate() error {
	if min(int(s.Timeout), s.MaxSnapshotBytes, s.MaxPolicyOutputBytes, s.MaxEvalMemoryBytes) <= 0 || s.MaxEvaluations < 0 {
		return errors.New("--timeout and the --max flags must be above zero")
	}
	return nil
}

// StoreOptions returns the part of s that applies when policies compile.
func (s Settings) StoreOptions() store.Options {
	return store.Options{
		Rego: rego.Options{MemoryBudget: s.MaxEvalMemoryBytes, Lenient: s.LenientBuiltins}, MaxOutputBytes: s.MaxPolicyOutputBytes,
	}
}

// Evaluations returns how many evaluations may run at once.
func (s Settings) Evaluations() int {
	if s.MaxEvaluations > 0 {
		return s.MaxEvaluations
	}
	return 4 * runtime.GOMAXPROCS(0)
}
