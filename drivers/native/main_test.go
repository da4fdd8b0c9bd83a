//go:build linux && contract

package native_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/drydock/drydock/drivers/native"
)

const initArgument = "node-init"

// TestMain lets the test binary serve as the nodes' first process.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == initArgument {
		fmt.Fprintln(os.Stderr, native.Init())
		os.Exit(1)
	}
	os.Exit(m.Run())
}
