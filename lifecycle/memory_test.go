package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"

	"github.com/drydock/drydock/drivers"
)

// memory is a driver whose machines are entries in a map.
type memory struct {
	mu       sync.Mutex
	machines map[string]*memoryMachine
	disks    int
	// tick is called before and after each change, and may end the command.
	tick func()
}

// As a driver of existing machines, it needs no SSH.
var _ drivers.Existing = (*memory)(nil)

type memoryMachine struct {
	// One that is dying is seen running until it is next told to start.
	running, dying bool
	// disk differs for each that was ever made, and id is what the last boot was handed.
	disk int
	id   string
}

func (*memory) Traits() drivers.Traits                       { return drivers.Traits{Slowdown: 1} }
func (*memory) Check(context.Context, drivers.Machine) error { return nil }

func (*memory) Dial(context.Context, drivers.Machine, uint16) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

func (d *memory) change(ctx context.Context, do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tick(); ctx.Err() != nil {
		return ctx.Err()
	}
	err := do()
	d.tick()
	return errors.Join(err, ctx.Err())
}

func (d *memory) Start(ctx context.Context, m drivers.Machine, boot drivers.Boot) error {
	return d.change(ctx, func() error {
		if d.machines[m.Name] == nil {
			d.disks++
			d.machines[m.Name] = &memoryMachine{disk: d.disks}
		}
		machine := d.machines[m.Name]
		machine.running, machine.dying, machine.id = !machine.dying, false, boot.Identity.MachineID
		return os.MkdirAll(filepath.Join(m.Dir, drivers.NodesDir, m.Name), 0o700)
	})
}

func (d *memory) Stop(ctx context.Context, m drivers.Machine) error {
	return d.change(ctx, func() error {
		if machine := d.machines[m.Name]; machine != nil {
			machine.running = false
		}
		return nil
	})
}

func (d *memory) Delete(ctx context.Context, m drivers.Machine) error {
	return d.change(ctx, func() error {
		delete(d.machines, m.Name)
		return os.RemoveAll(filepath.Join(m.Dir, drivers.NodesDir, m.Name))
	})
}

// Inspect never says Absent, so that no image is built.
func (d *memory) Inspect(_ context.Context, m drivers.Machine) (drivers.Status, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	status := drivers.Status{State: drivers.Stopped, Address: netip.MustParsePrefix(fmt.Sprintf("192.0.2.%d/24", m.Index))}
	if machine := d.machines[m.Name]; machine != nil && machine.running {
		status.State = drivers.Running
	}
	return status, nil
}

func (d *memory) Locate(ctx context.Context, m drivers.Machine) (netip.Prefix, error) {
	status, err := d.Inspect(ctx, m)
	return status.Address, err
}

func (*memory) Connect(context.Context, drivers.Machine) (drivers.Conn, error) {
	return memoryConn{}, nil
}

// memoryConn takes any command, and prints nothing.
type memoryConn struct{ drivers.Conn }

func (memoryConn) Attach(context.Context, drivers.Session) error { return nil }
func (memoryConn) Close()                                        {}
