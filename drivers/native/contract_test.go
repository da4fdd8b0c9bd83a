//go:build linux && contract

package native_test

import (
	"os"
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/native"
)

func TestContract(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	drivertest.Run(t, native.Driver{InitCommand: []string{self, initArgument}})
}
