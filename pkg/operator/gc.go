package operator

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// restingGCPercent suits a process whose heap is a long-lived cache, and which mostly waits for the API server.
	restingGCPercent = 30
	// busyHeadroom is how much garbage a busy operator may always hold. With less, a small heap is collected so often
	// that it takes a quarter of the CPU time.
	busyHeadroom = 16 << 20
	// An operator is busy if it allocates busyBytes within a gcInterval.
	busyBytes  = 2 << 20
	gcInterval = 500 * time.Millisecond
)

// paceGC runs for the life of the process. It returns the headroom to the system when a backlog has ended.
func paceGC() {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var before uint64
	percent := restingGCPercent
	debug.SetGCPercent(percent)
	for range time.Tick(gcInterval) {
		metrics.Read(samples)
		allocated := samples[0].Value.Uint64()
		if wanted := gcPercentFor(allocated-before, samples[1].Value.Uint64()); wanted != percent {
			percent = wanted
			if debug.SetGCPercent(percent); percent == restingGCPercent {
				debug.FreeOSMemory()
			}
		}
		before = allocated
	}
}

func gcPercentFor(allocated, live uint64) int {
	if allocated < busyBytes || live == 0 {
		return restingGCPercent
	}
	return max(restingGCPercent, int(100*busyHeadroom/live))
}
