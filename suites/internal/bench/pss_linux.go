package bench

import "github.com/prometheus/procfs"

// pss returns a process's proportional set size in bytes.
func pss(pid int) (uint64, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	rollup, err := proc.ProcSMapsRollup()
	return rollup.Pss, err
}
