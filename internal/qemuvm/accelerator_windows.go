package qemuvm

import "errors"

// Accelerate returns this system's hardware accelerator, and why it cannot be used.
func Accelerate() (Accelerator, error) {
	return "", errors.New("drydock uses only KVM and HVF, and Windows has neither")
}
