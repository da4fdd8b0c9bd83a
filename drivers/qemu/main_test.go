//go:build contract

package qemu_test

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/drivers/qemu"
)

const switchArgument = "serve-switch"

// TestMain lets the test binary serve as the guests' switch.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != switchArgument {
		os.Exit(m.Run())
	}
	if err := qemu.ServeSwitch(context.Background(), os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	drivertest.Run(t, vm.New(qemu.Backend{SwitchCommand: []string{self, switchArgument}}, drivertest.Slowdown()))
}
