package policies_test

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"acsd/internal/engine"
	"acsd/internal/policytest"
)

func defaults(tb testing.TB) engine.Settings {
	var settings engine.Settings
	if err := kong.ApplyDefaults(&settings); err != nil {
		tb.Fatal(err)
	}
	return settings
}

func TestShippedPolicies(t *testing.T) {
	for _, dir := range []string{"lib", "recipes", "default", "starter", "../examples/refund"} {
		t.Run(dir, func(t *testing.T) {
			options := policytest.Options{Settings: defaults(t), Mutate: dir != "lib", MinCoverage: 100}
			options.Settings.Timeout *= 30 // a table is one evaluation, and the machine may be busy
			if report := policytest.Run(t.Context(), []string{dir}, options); !report.OK() {
				var out strings.Builder
				report.Print(&out, false)
				t.Error(out.String())
			}
		})
	}
}
