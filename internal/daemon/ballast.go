package daemon

import (
	"runtime"
	"runtime/debug"
)

// heapMiB is how far a small heap may grow before it is collected. The runtime would collect every few hundred requests.
const heapMiB = 19

// ballast is memory, by the MiB, that the collector counts, and that is never touched and so never resident.
type ballast []*[1 << 20]byte

// withBallast runs load, and returns what brings the heap that it leaves up to [heapMiB] at each collection.
func withBallast(load func() error) (ballast, error) {
	weights := make(ballast, heapMiB) // before the load, since memory that has been used would be touched to clear it
	for i := range weights {
		weights[i] = new([1 << 20]byte)
	}
	usual := debug.SetGCPercent(25) // or the garbage of compiling would set the process's peak
	err := load()
	debug.SetGCPercent(usual)
	debug.FreeOSMemory()

	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	live := int(heap.HeapAlloc>>20) - len(weights) //nolint:gosec // far from overflow
	clear(weights[min(max(heapMiB-2*live, 0), heapMiB):])
	runtime.GC()
	return weights, err
}
