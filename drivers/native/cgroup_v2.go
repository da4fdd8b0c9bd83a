//go:build linux

package native

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// startScope has the host's systemd move the process into a cgroup that the
// node's systemd may then manage.
func startScope(ctx context.Context, scope string, pid int) error {
	host, err := systemd.NewWithContext(ctx)
	if err != nil {
		return fmt.Errorf("reach the host's systemd: %w", err)
	}
	defer host.Close()
	done := make(chan string, 1)
	if _, err := host.StartTransientUnitContext(ctx, scope, "fail", []systemd.Property{
		systemd.PropDescription("drydock node"),
		systemd.PropPids(uint32(pid)),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "TasksMax", Value: dbus.MakeVariant(uint64(math.MaxUint64))},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
		// The node's systemd ignores SIGTERM, which would hold up the host's shutdown.
		{Name: "KillSignal", Value: dbus.MakeVariant(int32(poweroff))},
	}, done); err != nil {
		return fmt.Errorf("start %s: %w", scope, err)
	}
	select {
	case result := <-done:
		if result != "done" {
			return fmt.Errorf("start %s: %s", scope, result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// limitScope goes through systemd, which would undo a direct write at its next reload.
func limitScope(ctx context.Context, scope string, cpus int, bytes uint64) error {
	host, err := systemd.NewWithContext(ctx)
	if err != nil {
		return fmt.Errorf("reach the host's systemd: %w", err)
	}
	defer host.Close()
	return host.SetUnitPropertiesContext(ctx, scope, true,
		systemd.Property{Name: "CPUQuotaPerSecUSec", Value: dbus.MakeVariant(uint64(cpus) * 1_000_000)},
		systemd.Property{Name: "MemoryMax", Value: dbus.MakeVariant(bytes)})
}

// createUnified makes a cgroup at the top of the tree: in v2, one that holds
// processes, as the caller's does, cannot hand controllers to a child.
func createUnified(dir string, pid int) error {
	control := filepath.Join(filepath.Dir(dir), "cgroup.subtree_control")
	if err := os.WriteFile(control, []byte("+cpu +cpuset +memory +pids"), 0); err != nil {
		return fmt.Errorf("enable the cpu, cpuset, memory and pids controllers: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return setNumber(dir, "cgroup.procs", uint64(pid))
}
