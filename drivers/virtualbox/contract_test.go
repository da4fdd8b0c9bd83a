//go:build contract

package virtualbox_test

import (
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/drivers/virtualbox"
)

func TestContract(t *testing.T) {
	drivertest.Run(t, vm.New(virtualbox.Backend{}, drivertest.Slowdown()))
}
