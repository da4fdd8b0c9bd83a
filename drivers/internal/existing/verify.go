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

// visit is a connection to a machine that has proved to be the one adopted.
type visit struct {
	drivers.Shell
	entry Entry
	state drivers.State
	// owned is true if the kit's directory is this node's.
	owned      bool
	hasAddress bool
}

func notTheSame(m drivers.Machine, sign string) error {
	return fault.New(fault.MachineChanged, "%s is not the machine that was provisioned: %s", m.Name, sign).
		Advise("It may have booted a rescue system, or have been reinstalled. Nothing on it was changed. Boot its own system, and run the command again.")
}

func (d *Driver) open(ctx context.Context, m drivers.Machine, known machineRecord) (Entry, error) {
	entry, err := d.Way.Open(ctx, known.Login, known.HostKey)
	if errors.Is(err, sshclient.ErrWrongHostKey) {
		err = notTheSame(m, err.Error())
	}
	return entry, err
}

// shared returns the connection that the driver keeps, since a login to a far machine takes a second.
func (d *Driver) shared(ctx context.Context, m drivers.Machine, known machineRecord) (Entry, error) {
	return d.links.Get(m.NodeDir(), fmt.Sprint(known), func() (Entry, error) { return d.open(ctx, m, known) })
}

func (d *Driver) visit(ctx context.Context, m drivers.Machine, known machineRecord) (visit, error) {
	entry, err := d.shared(ctx, m, known)
	if err != nil {
		return visit{}, err
	}
	return look(ctx, m, entry, known)
}

func look(ctx context.Context, m drivers.Machine, entry Entry, known machineRecord) (visit, error) {
	v := visit{Shell: shellOn(m, entry), entry: entry, state: drivers.Stopped}
	out, err := v.Run(ctx, "sh", "-c", statusScript, "status", ownerPath, installedPath)
	if err != nil {
		return visit{}, err
	}
	f := parseFacts(out)
	// A rescue system may well have the same host key.
	if f.one("id") != known.MachineID {
		return visit{}, notTheSame(m, fmt.Sprintf("its machine ID is %q instead of %s", f.one("id"), known.MachineID))
	}
	v.owned, v.hasAddress = f.one("owner") == known.Token, slices.Contains(f["address"], known.Address.String())
	if !v.owned || f["installed"] == nil {
		v.state = drivers.Absent
	} else if f.one("services") == "active" {
		v.state = drivers.Running
	}
	return v, nil
}
