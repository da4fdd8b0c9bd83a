//go:build contract

package vmware_test

import (
	"testing"

	"github.com/drydock/drydock/internal/drivers/drivertest"
	"github.com/drydock/drydock/internal/drivers/vm"
	"github.com/drydock/drydock/internal/drivers/vmware"
)

func TestContract(t *testing.T) { drivertest.Run(t, vm.New(vmware.Backend{}, drivertest.Slowdown())) }
