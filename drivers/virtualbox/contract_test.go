//go:build contract

package virtualbox_test

import (
	"testing"

	"github.com/drydock/drydock/internal/drivers/drivertest"
	"github.com/drydock/drydock/internal/drivers/virtualbox"
	"github.com/drydock/drydock/internal/drivers/vm"
)

func TestContract(t *testing.T) {
	drivertest.Run(t, vm.New(virtualbox.Backend{}, drivertest.Slowdown()))
}
