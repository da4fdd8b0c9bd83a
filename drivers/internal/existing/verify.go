package existing

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/fault"
)

//go:embed status.sh
var statusScript string

// verifiedMachine is a connection to a machine whose identity matches its record, with the state that was
// observed on it.
type verifiedMachine struct {
	drivers.Shell
	connection Connection
	state      drivers.State
	// owned is true if the install directory belongs to this node.
	owned      bool
	hasAddress bool
}

func machineChangedError(m drivers.Machine, evidence string) error {
	return fault.New(fault.MachineChanged, "%s is not the machine that was provisioned: %s", m.Name, evidence).
		Advise("It may have booted a rescue system, or have been reinstalled. Nothing on it was changed. Boot its own system, and run the command again.")
}

func (d *Driver) open(ctx context.Context, m drivers.Machine, stored machineRecord) (Connection, error) {
	connection, err := d.Transport.Open(ctx, stored.Login, stored.HostKey)
	if errors.Is(err, sshclient.ErrWrongHostKey) {
		err = machineChangedError(m, err.Error())
	}
	return connection, err
}

// pooled returns a connection that the driver keeps open, because logging in to a distant machine can take a second.
func (d *Driver) pooled(ctx context.Context, m drivers.Machine, stored machineRecord) (Connection, error) {
	return d.connections.Get(m.NodeDir(), fmt.Sprint(stored), func() (Connection, error) { return d.open(ctx, m, stored) })
}

func (d *Driver) verify(ctx context.Context, m drivers.Machine, stored machineRecord) (verifiedMachine, error) {
	connection, err := d.pooled(ctx, m, stored)
	if err != nil {
		return verifiedMachine{}, err
	}
	return observe(ctx, m, connection, stored)
}

func observe(ctx context.Context, m drivers.Machine, connection Connection, stored machineRecord) (verifiedMachine, error) {
	v := verifiedMachine{Shell: shellOn(m, connection), connection: connection, state: drivers.Stopped}
	out, err := v.Run(ctx, "sh", "-c", statusScript, "status", ownerPath, installedPath)
	if err != nil {
		return verifiedMachine{}, err
	}
	f := parseFacts(out)
	// The host key is not proof enough, because a rescue system may have the same one.
	if f.one("id") != stored.MachineID {
		return verifiedMachine{}, machineChangedError(m, fmt.Sprintf("its machine ID is %q instead of %s", f.one("id"), stored.MachineID))
	}
	v.owned, v.hasAddress = f.one("owner") == stored.Token, slices.Contains(f["address"], stored.Address.String())
	if !v.owned || f["installed"] == nil {
		v.state = drivers.Absent
	} else if f.one("services") == "active" {
		v.state = drivers.Running
	}
	return v, nil
}
