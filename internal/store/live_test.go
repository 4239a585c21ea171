package store_test

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

func follow(t *testing.T, config store.LiveConfig) *store.Live {
	t.Helper()
	config.Log, config.Options.Rego = cmp.Or(config.Log, zap.NewNop()), acsdtest.Settings().StoreOptions().Rego
	live, err := store.Open(t.Context(), config)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { live.Follow(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return live
}

func until(t *testing.T, live *store.Live, manifest, word, want string) {
	t.Helper()
	acsdtest.Eventually(t, word+" gave "+want, func() bool { return reason(t, live.Revision(), manifest, word) == want })
}

func TestEachKindOfEditTakesEffect(t *testing.T) {
	for name, edit := range map[string]func(t *testing.T, root string){
		"in place, with the same size and time": func(t *testing.T, root string) {
			path := filepath.Join(root, "policy/data.json")
			before, err := os.Stat(path)
			must(t, err)
			blocking("new").Write(t, root)
			must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		},
		"by rename": func(t *testing.T, root string) {
			acsdtest.Files{"policy/tmp123": acsdtest.DenyIf(`x == "new"`)}.Write(t, root)
			must(t, os.Rename(filepath.Join(root, "policy/tmp123"), filepath.Join(root, "policy/p.rego")))
		},
		"a file in a new directory": func(t *testing.T, root string) {
			acsdtest.Files{"policy/a/b/q.rego": "package p\n" + `verdict := {"decision": "deny", "reason": "matched"} if x == "new"`}.Write(t, root)
		},
		"the whole root replaced": func(t *testing.T, root string) {
			must(t, os.Rename(root, root+".old"))
			must(t, os.Rename(blocking("new").Write(t, root+".new"), root))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := blocking("old").Write(t, filepath.Join(t.TempDir(), "root"))
			live := follow(t, store.LiveConfig{Root: root})
			until(t, live, "", "new", "")
			edit(t, root)
			until(t, live, "", "new", "matched")
		})
	}
}

func TestAConfigMapSwap(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	mount := func(version, word string) {
		blocking(word).Write(t, filepath.Join(root, version))
		must(t, os.Symlink(version, filepath.Join(root, "..data_tmp")))
		must(t, os.Rename(filepath.Join(root, "..data_tmp"), filepath.Join(root, "..data")))
	}
	mount("..1", "old")
	for _, name := range []string{"manifest.yaml", "policy"} {
		must(t, os.Symlink("..data/"+name, filepath.Join(root, name)))
	}
	live := follow(t, store.LiveConfig{Root: root})
	until(t, live, "", "old", "matched")
	mount("..2", "new")
	must(t, os.RemoveAll(filepath.Join(root, "..1")))
	until(t, live, "", "new", "matched")
	blocking("nested").Write(t, filepath.Join(root, "team")) // as a second volume is mounted
	until(t, live, "team", "nested", "matched")
}

func TestAChangeToOnlyASchemaFile(t *testing.T) {
	t.Parallel()
	root := with(blocking("old"), "s.json", "{}", "manifest.yaml", strings.Replace(acsdtest.Manifest("input"), "id: p", "id: p, snapshot_schema: s.json", 1)).Write(t, t.TempDir())
	live := follow(t, store.LiveConfig{Root: filepath.Join(root, "manifest.yaml")})
	until(t, live, "", "a", "")
	acsdtest.Files{"s.json": `{"required": ["caller"]}`}.Write(t, root)
	until(t, live, "", "a", "invalid_snapshot")
}

func TestAHalfWrittenFileNeverServes(t *testing.T) {
	t.Parallel()
	root := blocking("old").Write(t, t.TempDir())
	var holes atomic.Int64
	live := follow(t, store.LiveConfig{Root: root, Published: func(r *store.Revision) {
		if reason(t, r, "", "old") == "" {
			holes.Add(1)
		}
	}})
	whole := acsdtest.DenyIf(`x in {"old", "new"}`)
	acsdtest.Files{"policy/p.rego": whole[:strings.Index(whole, "\nverdict")]}.Write(t, root) // parses, and allows everything
	time.Sleep(120 * time.Millisecond)
	acsdtest.Files{"policy/p.rego": whole}.Write(t, root)
	until(t, live, "", "new", "matched")
	if holes.Load() > 0 {
		t.Error("the truncated policy was served")
	}
}

func TestABrokenEditFailsClosedForThatManifestAlone(t *testing.T) {
	for grace, want := range map[store.Grace]string{store.Grace(300 * time.Millisecond): "manifest_invalid", math.MaxInt64: ""} {
		t.Run(time.Duration(grace).String(), func(t *testing.T) {
			t.Parallel()
			root := blocking("old").Write(t, t.TempDir())
			blocking("old").Write(t, root+"/other")
			var wasStale atomic.Bool
			live := follow(t, store.LiveConfig{Root: root, Grace: grace, Published: func(r *store.Revision) {
				if r.Manifests["other"].Status() == store.StatusStale && reason(t, r, "other", "old") == "matched" {
					wasStale.Store(true)
				}
			}})
			good := live.Revision().ID
			with(blocking("new"), "other/policy/p.rego", "package p\nverdict if {").Write(t, root)
			until(t, live, "default", "new", "matched")
			until(t, live, "other", "new", want)
			if m := live.Revision().Manifests["other"]; !wasStale.Load() || m.Revision != good || !strings.Contains(m.Err.Error(), "p.rego:2") {
				t.Errorf("stale %t, revision %s, error %v", wasStale.Load(), m.Revision, m.Err)
			}
			blocking("new").Write(t, root+"/other")
			until(t, live, "other", "new", "matched")

			must(t, os.Remove(root+"/manifest.yaml"))
			acsdtest.Eventually(t, "the missing default was noticed", func() bool { return live.Revision().Named("").Err != nil })
		})
	}
}

func TestARootThatVanishesDeniesAndRecovers(t *testing.T) {
	t.Parallel()
	root := blocking("old").Write(t, filepath.Join(t.TempDir(), "root"))
	live := follow(t, store.LiveConfig{Root: root})
	doc, err := source.Decode("", "", []byte(acsdtest.Manifest("input")))
	must(t, err)
	inlineAllows := func() bool {
		request := engine.Request{Checkpoint: "input", Manifest: doc.Value, Snapshot: value.Object(value.Field("x", value.String("a")))}
		return decider.Decide(t.Context(), live.Revision(), &request).Verdict.Decision == verdict.Allow
	}
	acsdtest.Eventually(t, "an inline manifest could use the bundle", inlineAllows)
	must(t, os.RemoveAll(root))
	until(t, live, "", "a", "manifest_invalid")
	acsdtest.Eventually(t, "an inline manifest lost the bundle", func() bool { return !inlineAllows() })
	blocking("old").Write(t, root)
	until(t, live, "", "a", "")
	acsdtest.Eventually(t, "an inline manifest had the bundle again", inlineAllows)
}

func TestADeletedDefaultIsBrokenAndNothingTakesItsPlace(t *testing.T) {
	t.Parallel()
	root := blocking("old").Write(t, t.TempDir())
	live := follow(t, store.LiveConfig{Root: root})
	must(t, os.Remove(root+"/manifest.yaml"))
	until(t, live, "", "a", "manifest_invalid")
	blocking("other").Write(t, root+"/lax")
	until(t, live, "lax", "old", "")
	if got := reason(t, live.Revision(), "", "old"); got != "manifest_invalid" || live.Revision().Err() == nil {
		t.Errorf("a request that names no manifest got %q", got)
	}
}

func TestARootThatNeverSettlesSaysSo(t *testing.T) {
	t.Parallel()
	root := blocking("old").Write(t, t.TempDir())
	core, logged := observer.New(zap.WarnLevel)
	follow(t, store.LiveConfig{Root: root, Log: zap.New(core)})
	acsdtest.Eventually(t, "there was a warning", func() bool {
		acsdtest.Files{"audit.json": time.Now().String()}.Write(t, root)
		return logged.FilterMessageSnippet("keeps changing").Len() > 0
	})
}
