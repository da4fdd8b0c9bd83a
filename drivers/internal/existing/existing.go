// Package existing turns machines that the user already has into nodes. It checks a machine, installs the
// node binaries on it, and removes them again. The ssh and none drivers each supply a Transport.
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

// Transport connects to existing machines.
type Transport interface {
	// Remote is true if each machine needs a Login.
	Remote() bool
	// Check returns an error if this host cannot use the transport for the machine.
	Check(ctx context.Context, machine drivers.Machine) error
	// Open returns a connection whose sessions run as root. If hostKey is set, the machine must present that key.
	Open(ctx context.Context, login drivers.Login, hostKey []byte) (Connection, error)
}

// Connection is an open link to a machine, with what the Transport learned while logging in.
type Connection struct {
	drivers.Link
	// HostKey is in SSH's wire format, and Port is that of the machine's sshd.
	HostKey []byte
	Port    uint16
	// User and KeyFile are the user name and the private key that were used to log in.
	User, KeyFile string
	// Address, if known, is the machine's end of the link.
	Address netip.Addr
	// Direct is true if this process can itself open the machine's files and sockets as root.
	Direct bool
}

// Driver manages the existing machines that its Transport reaches.
type Driver struct {
	Transport   Transport
	connections pool.Pool[Connection]
}

var (
	_ drivers.Driver   = (*Driver)(nil)
	_ drivers.Existing = (*Driver)(nil)
)

// rebootTimeout is how long a start waits for a machine that has answered before.
const rebootTimeout = time.Minute

// Traits implements drivers.Driver.
func (d *Driver) Traits() drivers.Traits {
	return drivers.Traits{Image: imageform.Binaries, Slowdown: 1, Remote: d.Transport.Remote()}
}

// Check implements drivers.Driver.
func (d *Driver) Check(ctx context.Context, m drivers.Machine) error {
	_, err := d.Locate(ctx, m)
	return err
}

// Locate implements drivers.Existing.
func (d *Driver) Locate(ctx context.Context, m drivers.Machine) (netip.Prefix, error) {
	if m.Offline {
		return netip.Prefix{}, fault.New(fault.BadInput, "--offline does not apply to an existing machine, whose network drydock does not manage").Advise("Leave the flag out.")
	}
	if err := d.Transport.Check(ctx, m); err != nil {
		return netip.Prefix{}, err
	}
	stored, err := readMachine(m)
	if !errors.Is(err, os.ErrNotExist) || (d.Transport.Remote() && m.Login.Address == "") {
		return stored.Address, nil
	}
	stored, err = d.identify(ctx, m)
	return stored.Address, err
}

// Start implements drivers.Driver.
func (d *Driver) Start(ctx context.Context, m drivers.Machine, boot drivers.Boot) error {
	stored, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		stored, err = d.identify(ctx, m)
	}
	if err != nil {
		return err
	}
	stored.Login = m.Login
	var v verifiedMachine
	if err := (wait.Waiter{Timeout: rebootTimeout, Interval: time.Second}).For(ctx, m.Name+" to answer", func(ctx context.Context) (err error) {
		v, err = d.verify(ctx, m, stored)
		return err
	}); err != nil {
		return err
	}
	// The login is stored only after the machine is verified, so that one that reaches a different machine
	// is not kept.
	if err := stored.write(m); err != nil {
		return err
	}
	if !v.hasAddress {
		return fault.New(fault.MachineChanged, "%s no longer has the address %s, which its certificates hold", m.Name, stored.Address).
			Advise("Give it that address again, or delete the node.")
	}
	if err := keepBinaries(ctx, m, boot.Image); err != nil {
		return err
	}
	if v.state == drivers.Absent {
		if err := install(ctx, m, v, stored.Token); err != nil {
			return fmt.Errorf("install the node binaries: %w", err)
		}
	}
	return runMachineScript(ctx, v.Shell, "start")
}

// Stop implements drivers.Driver.
func (d *Driver) Stop(ctx context.Context, m drivers.Machine) error {
	return d.ifRecorded(ctx, m, func(v verifiedMachine) error {
		if v.state == drivers.Absent {
			return nil
		}
		return runMachineScript(ctx, v.Shell, "stop")
	})
}

// Delete implements drivers.Driver.
func (d *Driver) Delete(ctx context.Context, m drivers.Machine) error {
	if err := d.ifRecorded(ctx, m, func(v verifiedMachine) error { return uninstall(ctx, v) }); err != nil {
		reason, advice := fault.Explain(err)
		if reason == fault.Interrupted {
			return err
		}
		return fault.New(reason, "%w", err).Advise("%s\nTo forget the machine and leave the node binaries on it, remove %s and delete again.", advice, m.NodeDir())
	}
	return removeRecord(m)
}

func (d *Driver) ifRecorded(ctx context.Context, m drivers.Machine, fn func(verifiedMachine) error) error {
	stored, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	v, err := d.verify(ctx, m, stored)
	if err != nil {
		return err
	}
	return fn(v)
}

// Inspect implements drivers.Driver.
func (d *Driver) Inspect(ctx context.Context, m drivers.Machine) (drivers.Status, error) {
	stored, err := readMachine(m)
	if errors.Is(err, os.ErrNotExist) {
		return drivers.Status{State: drivers.Absent}, nil
	} else if err != nil {
		return drivers.Status{}, err
	}
	v, err := d.verify(ctx, m, stored)
	if err != nil {
		// A machine that is powered off causes a timeout, so only a cancellation is returned as an error.
		if errors.Is(ctx.Err(), context.Canceled) {
			return drivers.Status{}, ctx.Err()
		}
		return drivers.Status{State: drivers.Unreachable, Address: stored.Address, Cause: err}, nil
	}
	return drivers.Status{State: v.state, Address: stored.Address, SSHUser: v.connection.User, SSHKey: v.connection.KeyFile}, nil
}

// Connect implements drivers.Existing.
func (d *Driver) Connect(ctx context.Context, m drivers.Machine) (drivers.Conn, error) {
	stored, err := readMachine(m)
	if err != nil {
		return nil, err
	}
	// This connection is not taken from the pool, because the caller closes it.
	connection, err := d.open(ctx, m, stored)
	if err != nil {
		return nil, err
	}
	v, err := observe(ctx, m, connection, stored)
	if err != nil {
		connection.Close()
	}
	return v.Conn, err
}

// Dial implements drivers.Driver.
func (d *Driver) Dial(ctx context.Context, m drivers.Machine, port uint16) (net.Conn, error) {
	stored, err := readMachine(m)
	if err != nil {
		return nil, err
	}
	connection, err := d.pooled(ctx, m, stored)
	if err != nil {
		return nil, err
	}
	if port == drivers.SSHPort {
		port = connection.Port
	}
	return connection.DialContext(ctx, "tcp", netip.AddrPortFrom(stored.Address.Addr(), port).String())
}

func runMachineScript(ctx context.Context, machine drivers.Shell, action string) error {
	_, err := machine.Run(ctx, "sh", nodeimage.InstallDir+"/lib/machine.sh", action)
	return err
}
