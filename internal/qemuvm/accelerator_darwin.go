package qemuvm

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Accelerate returns this system's hardware accelerator, and an error if it cannot be used.
func Accelerate() (Accelerator, error) {
	supported, err := unix.SysctlUint32("kern.hv_support")
	if err == nil && supported == 0 {
		err = errors.New("this Mac does not offer the Hypervisor framework")
	}
	return HVF, err
}
