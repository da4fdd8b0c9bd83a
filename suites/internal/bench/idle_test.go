package bench

import (
	"testing"

	"github.com/prometheus/procfs"
)

func tableOf(stats ...procfs.ProcStat) processTable {
	found := processTable{}
	for _, stat := range stats {
		found[process{stat.PID, stat.Starttime}] = stat
	}
	return found
}

// A tick is 10 ms. In each case the process 10 works for one second.
func TestIdleCPUIsThatOfTheWindow(t *testing.T) {
	daemon := procfs.ProcStat{PID: 10, PPID: 1, UTime: 500}
	for name, c := range map[string]struct {
		earlier, later []procfs.ProcStat
		reaped         int
		want           float64
	}{
		"alone":             {want: 1},
		"one begins":        {later: []procfs.ProcStat{{PID: 11, PPID: 10, STime: 200}}, want: 3},
		"a child ends":      {earlier: []procfs.ProcStat{{PID: 11, PPID: 10, UTime: 300}}, reaped: 400, want: 2},
		"a family ends":     {earlier: []procfs.ProcStat{{PID: 11, PPID: 10, UTime: 300}, {PID: 12, PPID: 11, UTime: 100}}, reaped: 500, want: 2},
		"nobody waits":      {earlier: []procfs.ProcStat{{PID: 11, PPID: 10, UTime: 300}}, want: 1},
		"a stranger's ends": {earlier: []procfs.ProcStat{{PID: 11, PPID: 1, UTime: 9000}}, want: 1},
	} {
		after := daemon
		after.UTime, after.CUTime = daemon.UTime+100, c.reaped
		if got := tableOf(append(c.later, after)...).cpuSince(tableOf(append(c.earlier, daemon)...)); got != c.want {
			t.Errorf("%s: %v s, want %v", name, got, c.want)
		}
	}
}
