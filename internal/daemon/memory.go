package daemon

import (
	"cmp"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"go.uber.org/zap"

	"acsd/internal/server"
)

// fitMemory tells the collector of the container's limit, and lowers the budgets
// to fit it. The Go runtime follows the CPU limit by itself.
func fitMemory(s *Settings, log *zap.Logger) {
	if _, err := memlimit.Set(); err != nil {
		log.Debug("no container memory limit was found", zap.Error(err))
	}
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		s.fit(limit)
		log.Info("fitted to the memory limit", zap.Int64("limit", limit), zap.Int64("max_inflight_bytes", s.MaxInflightBytes),
			zap.Int("max_evaluations", s.Engine.Evaluations()), zap.Int("max_eval_memory_bytes", s.Engine.MaxEvalMemoryBytes))
	}
	s.MaxInflightBytes = cmp.Or(s.MaxInflightBytes, server.DefaultInflightBytes)
}

// fit gives a third of the limit to requests and half to evaluations, of which at least two must be able to run.
func (s *Settings) fit(limit int64) {
	s.MaxInflightBytes = cmp.Or(s.MaxInflightBytes, min(limit/3, server.DefaultInflightBytes))
	if s.Engine.MaxEvaluations == 0 {
		share := int(min(limit/2, math.MaxInt))
		s.Engine.MaxEvalMemoryBytes = min(s.Engine.MaxEvalMemoryBytes, share/2)
		s.Engine.MaxEvaluations = min(s.Engine.Evaluations(), share/s.Engine.MaxEvalMemoryBytes)
	}
}
