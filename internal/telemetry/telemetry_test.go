package telemetry

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/zap"

	"acsd/internal/acsdtest"
)

var must = acsdtest.Must

func TestTheFileSurvivesRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.log")
	file, err := OpenFile(path)
	must(t, err)
	defer file.Close()
	for i, rotate := range []func() error{
		func() error { return os.Rename(path, path+".1") },
		func() error { return os.Truncate(path, 0) },
		func() error { return os.Remove(path) },
	} {
		line := fmt.Sprintln(i)
		must(t, rotate())
		_, err := file.Write([]byte(line))
		must(t, err)
		if data, _ := os.ReadFile(path); string(data) != line {
			t.Errorf("after rotation %d the file holds %q", i, data)
		}
	}
}

func TestAFullDeviceMakesTheLogUnhealthyAndCloseSaysSo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.log")
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	must(t, os.Symlink("/dev/full", path))
	file, err := OpenFile(path)
	must(t, err)
	audit := NewAudit(file, zap.NewNop())
	New(audit).Decided(&Record{ID: "held"})
	acsdtest.Eventually(t, "the log was unhealthy", func() bool { return !audit.Healthy() })
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	if audit.Close(expired) == nil {
		t.Error("Close reported no loss")
	}
	must(t, os.Remove(path))
	must(t, audit.Close(t.Context()))
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), `"id":"held"`) {
		t.Errorf("the held line was lost: %q", data)
	}
}

func TestALongOutageIsBoundedAndLeavesAGapLine(t *testing.T) {
	var out acsdtest.Output
	out.Fail(syscall.ENOSPC)
	audit := NewAudit(&out, zap.NewNop())
	observer, record := New(audit), Record{Time: time.Now(), ID: strings.Repeat("i", 1<<20)}
	const sent = 3 * maxHeld >> 20
	for range sent {
		observer.Decided(&record)
	}
	out.Fail(nil)
	acsdtest.Eventually(t, "the log was healthy", audit.Healthy)
	must(t, audit.Close(t.Context()))
	dropped, text := int(audit.dropped.Load()), out.String()
	if dropped == 0 || strings.Count(text, `"event":"decision"`) != sent-dropped || !strings.Contains(text, fmt.Sprintf(`"event":"gap","v":1,"lines":%d}`, dropped)) {
		t.Errorf("dropped %d of %d", dropped, sent)
	}
}

func TestReasonLabelsAreBounded(t *testing.T) {
	observer := New(nil)
	for i := range 5 * maxReasons {
		observer.Decided(&Record{Manifest: "inline", Checkpoint: "input", Reason: fmt.Sprint("r", i)})
	}
	observer.Decided(&Record{Manifest: "inline", Checkpoint: "input", Reason: "runtime_error:path_missing"})
	if series := testutil.CollectAndCount(observer.reasons); series != maxReasons+2 {
		t.Errorf("%d series", series)
	}
	if counts := observer.Counts(); len(counts) != 1 || counts[0].Count != 5*maxReasons+1 || len(observer.Recent()) != recentRecords {
		t.Errorf("counts are %v", counts)
	}
}
