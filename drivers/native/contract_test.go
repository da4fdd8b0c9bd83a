//go:build linux && contract

package native_test

import (
	"os"
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/native"
	"github.com/drydock/drydock/fixtures/testhost"
)

func TestContract(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	driver := native.Driver{HelperCommand: []string{self, helperArgument}}
	drivertest.Run(t, driver)
	if testhost.Inside() {
		drivertest.RunUnderSystemd(t, driver)
	}
}
