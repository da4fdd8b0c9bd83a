package qemuvm

import (
	"errors"
	"os"
	"regexp"
	"runtime"
)

// Accelerate returns this system's hardware accelerator, and an error if it cannot be used.
func Accelerate() (Accelerator, error) {
	device, err := os.OpenFile("/dev/kvm", os.O_RDWR, 0)
	if err != nil {
		return KVM, err
	}
	defer device.Close()
	// Some cloud machines have /dev/kvm although their CPU has no virtualisation extensions.
	cpu, err := os.ReadFile("/proc/cpuinfo")
	if err == nil && runtime.GOARCH == "amd64" && !regexp.MustCompile(`\b(vmx|svm)\b`).Match(cpu) {
		err = errors.New("the CPU offers neither VT-x nor AMD-V")
	}
	return KVM, err
}
