//go:build linux

package cgroup

import (
	"context"
	"fmt"
	"math"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// startScope has the host's systemd move the process into a cgroup that the
// node's systemd may then manage.
func (c Group) startScope(ctx context.Context, pid int, more ...systemd.Property) error {
	host, err := connect(ctx, c.User)
	if err != nil {
		return fmt.Errorf("reach the host's systemd: %w", err)
	}
	defer host.Close()
	done := make(chan string, 1)
	if _, err := host.StartTransientUnitContext(ctx, c.Scope, "fail", append([]systemd.Property{
		systemd.PropDescription("drydock node"),
		systemd.PropPids(uint32(pid)),
		enabled("Delegate"),
		{Name: "TasksMax", Value: dbus.MakeVariant(uint64(math.MaxUint64))},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
		// The node's systemd ignores SIGTERM, which would hold up the host's shutdown.
		{Name: "KillSignal", Value: dbus.MakeVariant(int32(PoweroffSignal))},
	}, more...), done); err != nil {
		return fmt.Errorf("start %s: %w", c.Scope, err)
	}
	select {
	case result := <-done:
		if result != "done" {
			return fmt.Errorf("start %s: %s", c.Scope, result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func enabled(name string) systemd.Property {
	return systemd.Property{Name: name, Value: dbus.MakeVariant(true)}
}

// limitScope goes through systemd, which would undo a direct write at its next reload.
func (c Group) limitScope(ctx context.Context, cpus int, bytes uint64) error {
	host, err := connect(ctx, c.User)
	if err != nil {
		return fmt.Errorf("reach the host's systemd: %w", err)
	}
	defer host.Close()
	return host.SetUnitPropertiesContext(ctx, c.Scope, true,
		systemd.Property{Name: "CPUQuotaPerSecUSec", Value: dbus.MakeVariant(uint64(cpus) * 1_000_000)},
		systemd.Property{Name: "MemoryMax", Value: dbus.MakeVariant(bytes)})
}
