package qemuvm

import (
	"fmt"
	"math"
	"time"
)

// timerOptions returns kernel parameters that skip the timer check and the TSC calibration, which go wrong
// if the host pauses an emulated guest. The kernel then misroutes the timer interrupt, gives up, or has a
// clock that runs many times too fast or too slow.
func timerOptions() string { return fmt.Sprint(" no_timer_check tsc_early_khz=", tscKHz()) }

func readTSC() int64

// tscKHz measures the host's time-stamp counter, which is also an emulated guest's. No portable call gives its rate.
func tscKHz() int64 {
	first, began := sampleTSC()
	time.Sleep(50 * time.Millisecond)
	last, ended := sampleTSC()
	return int64(float64(last-first) / ended.Sub(began).Seconds() / 1000)
}

// sampleTSC reads the counter and the clock together. It keeps the closest of many readings, because this
// process may be paused too.
func sampleTSC() (ticks int64, at time.Time) {
	closest := int64(math.MaxInt64)
	for range 100 {
		before, now, after := readTSC(), time.Now(), readTSC()
		if gap := after - before; gap >= 0 && gap < closest {
			closest, ticks, at = gap, before+gap/2, now
		}
	}
	return ticks, at
}
