//go:build contract

package vmware_test

import (
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/drivers/vmware"
)

func TestContract(t *testing.T) { drivertest.Run(t, vm.New(vmware.Backend{}, drivertest.Slowdown())) }
