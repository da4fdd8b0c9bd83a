//go:build linux && contract

package native_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/drydock/drydock/drivers/native"
)

const helperArgument = "native-helper"

// TestMain lets the test binary serve as the driver's helper.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != helperArgument {
		os.Exit(m.Run())
	}
	if err := (native.Driver{HelperCommand: os.Args[:2]}).Help(context.Background(), os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
