// Package existing makes nodes of machines that are the user's: it checks them,
// installs the kit and removes it again. The drivers ssh and none supply the way in.
package existing

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/pool"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/wait"
)

// Way is how machines are reached.
type Way interface {
	// Remote is true if each machine needs a Login.
	Remote() bool
	// Check says what this host lacks, or what is wrong with the login.
	Check(ctx context.Context, machine drivers.Machine) error
	// Open returns a link whose sessions run as root. With a hostKey, it opens
	// only to the machine that has it.
	Open(ctx context.Context, login drivers.Login, hostKey []byte) (Entry, error)
}

// Entry is a machine that a Way has reached.
type Entry struct {
	drivers.Link
	// HostKey is in SSH's wire format, and Port is that of the machine's sshd.
	HostKey []byte
	Port    uint16
	// User and KeyFile are what logged in.
	User, KeyFile string
	// Address, if known, is the machine's end of the link.
	Address netip.Addr
}

// Driver supplies the machines that its Way reaches.
type Driver struct {
	Way   Way
	links pool.Pool[Entry]
}

var (
	_ drivers.Driver   = (*Driver)(nil)
	_ drivers.Existing = (*Driver)(nil)
)

// rebootTimeout is how long a start waits for a machine that has answered before.
const rebootTimeout = time.Minute

// Traits implements drivers.Driver.
func (d *Driver) Traits() drivers.Traits {
	return drivers.Traits{Image: imageform.Binaries, Slowdown: 1, Remote: d.Way.Remote()}
}

// Check implements drivers.Driver.
func (d *Driver) Check(ctx context.Context, m drivers.Machine) error {
	_, err := d.Locate(ctx, m)
	return err
}

// Locate implements drivers.Existing.
func (d *Driver) Locate(ctx context.Context, m drivers.Machine) (netip.Prefix, error) {
	if m.Offline {
		return netip.Prefix{}, fault.New(fault.BadInput, "--offline does not apply to a machine that you bring, whose network is yours").Advise("Leave the flag out.")
	}
	if err := d.Way.Check(ctx, m); err != nil {
		return netip.Prefix{}, err
	}
	known, err := readMachine(m)
	if !errors.Is(err, os.ErrNotExist) || (d.Way.Remote() && m.Login.Address == "") {
		return known.Address, nil
	}
	known, err = d.adopt(ctx, m)
	return known.Address, err
}

// Start implements drivers.Driver.
func (d *Driver) Start(ctx context.Context, m drivers.Machine, boot drivers.Boot) error {
	known, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		known, err = d.adopt(ctx, m)
	}
	if err != nil {
		return err
	}
	known.Login = m.Login
	var v visit
	if err := (wait.Waiter{Timeout: rebootTimeout, Interval: time.Second}).For(ctx, m.Name+" to answer", func(ctx context.Context) (err error) {
		v, err = d.visit(ctx, m, known)
		return err
	}); err != nil {
		return err
	}
	// Only now, so that a login that leads elsewhere is not kept.
	if err := known.write(m); err != nil {
		return err
	}
	if !v.hasAddress {
		return fault.New(fault.MachineChanged, "%s no longer has the address %s, which its certificates hold", m.Name, known.Address).
			Advise("Give it that address again, or delete the node.")
	}
	if err := keepKit(ctx, m, boot.Image); err != nil {
		return err
	}
	if v.state == drivers.Absent {
		if err := install(ctx, m, v, known.Token); err != nil {
			return fmt.Errorf("install the kit: %w", err)
		}
	}
	return control(ctx, v.Shell, "start")
}

// Stop implements drivers.Driver.
func (d *Driver) Stop(ctx context.Context, m drivers.Machine) error {
	return d.ifKnown(ctx, m, func(v visit) error {
		if v.state == drivers.Absent {
			return nil
		}
		return control(ctx, v.Shell, "stop")
	})
}

// Delete implements drivers.Driver.
func (d *Driver) Delete(ctx context.Context, m drivers.Machine) error {
	if err := d.ifKnown(ctx, m, func(v visit) error { return uninstall(ctx, v) }); err != nil {
		reason, advice := fault.Explain(err)
		if reason == fault.Interrupted {
			return err
		}
		return fault.New(reason, "%w", err).Advise("%s\nTo give the machine up with the kit still on it, remove %s and delete again.", advice, m.NodeDir())
	}
	return forget(m)
}

func (d *Driver) ifKnown(ctx context.Context, m drivers.Machine, fn func(visit) error) error {
	known, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	v, err := d.visit(ctx, m, known)
	if err != nil {
		return err
	}
	return fn(v)
}

// Inspect implements drivers.Driver.
func (d *Driver) Inspect(ctx context.Context, m drivers.Machine) (drivers.Status, error) {
	known, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		return drivers.Status{State: drivers.Absent}, nil
	} else if err != nil {
		return drivers.Status{}, err
	}
	v, err := d.visit(ctx, m, known)
	if err != nil {
		// A deadline is how a machine that is powered off shows.
		if errors.Is(ctx.Err(), context.Canceled) {
			return drivers.Status{}, ctx.Err()
		}
		return drivers.Status{State: drivers.Unreachable, Address: known.Address, Cause: err}, nil
	}
	return drivers.Status{State: v.state, Address: known.Address, SSHUser: v.entry.User, SSHKey: v.entry.KeyFile}, nil
}

// Connect implements drivers.Existing.
func (d *Driver) Connect(ctx context.Context, m drivers.Machine) (drivers.Conn, error) {
	known, err := readMachine(m)
	if err != nil {
		return nil, err
	}
	// Not from the pool, since the caller closes it.
	entry, err := d.open(ctx, m, known)
	if err != nil {
		return nil, err
	}
	v, err := look(ctx, m, entry, known)
	if err != nil {
		entry.Close()
	}
	return v.Conn, err
}

// Dial implements drivers.Driver.
func (d *Driver) Dial(ctx context.Context, m drivers.Machine, port uint16) (net.Conn, error) {
	known, err := readMachine(m)
	if err != nil {
		return nil, err
	}
	entry, err := d.shared(ctx, m, known)
	if err != nil {
		return nil, err
	}
	if port == drivers.SSHPort {
		port = entry.Port
	}
	return entry.DialContext(ctx, "tcp", netip.AddrPortFrom(known.Address.Addr(), port).String())
}

func control(ctx context.Context, machine drivers.Shell, verb string) error {
	_, err := machine.Run(ctx, "sh", nodeimage.InstallDir+"/lib/machine.sh", verb)
	return err
}
