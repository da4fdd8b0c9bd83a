//go:build !amd64

package qemuvm

// timerOptions is empty, since an Arm guest is told the rate of its timer.
func timerOptions() string { return "" }
