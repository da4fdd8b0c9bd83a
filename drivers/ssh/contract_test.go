//go:build contract

package ssh_test

import (
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/ssh"
	"github.com/drydock/drydock/fixtures/testhost"
)

func TestContract(t *testing.T) {
	drivertest.RunExisting(t, ssh.Transport{}, drivers.Login{
		Address: testhost.Machines()[0], Port: testhost.MachinePort, User: testhost.MachineUser, KeyFile: testhost.MachineKey,
	})
}
