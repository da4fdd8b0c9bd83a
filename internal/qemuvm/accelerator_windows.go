package qemuvm

import "errors"

// Accelerate always returns an error, because drydock supports no hardware accelerator on Windows.
func Accelerate() (Accelerator, error) {
	return "", errors.New("drydock uses only KVM and HVF, and Windows has neither")
}
