package drydock

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
)

// Start implements tool.Tool.
func (t Tool) Start(ctx context.Context, o tool.StartOptions) error {
	flags, err := t.flags(ctx, o)
	if err != nil {
		return err
	}
	return t.run(ctx, append([]string{"start"}, flags...)...)
}

// StartFile implements extras.FileTool.
func (t Tool) StartFile(ctx context.Context, path string) error {
	flags, err := t.flags(ctx, tool.StartOptions{})
	if err != nil {
		return err
	}
	return t.run(ctx, append([]string{"start", "--file=" + path}, flags...)...)
}

// PlanFile implements extras.FileTool.
func (t Tool) PlanFile(ctx context.Context, path string) (string, error) {
	return t.output(ctx, "start", "--file="+path, "--dry-run")
}

// ShowFile implements extras.FileTool.
func (t Tool) ShowFile(ctx context.Context) (string, error) { return t.output(ctx, "config", "show") }

// flags returns the flags of a start. It adds the driver's flags only for a new cluster, so that a later start has none.
func (t Tool) flags(ctx context.Context, o tool.StartOptions) ([]string, error) {
	var flags []string
	if status, err := t.Status(tool.Unwatched(ctx)); err == nil && status.State == tool.Absent {
		driver, err := t.doctor(ctx)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--driver="+t.Sandbox.Driver)
		if driver.Remote {
			flags = append(flags, t.machineFlags(max(o.Nodes, 1))...)
		}
		if !driver.Existing {
			o.Outside = cmp.Or(o.Outside, tool.Offline)
		}
		// Three virtual machines of the default size would not fit a small laptop.
		if driver.OwnClock {
			o.MemoryMiB = cmp.Or(o.MemoryMiB, 2048)
		}
	}
	return append(flags, o.Flags()...), nil
}

func (t Tool) machineFlags(count int) []string {
	machines := t.Sandbox.Machines
	flags := []string{"--ssh-key=" + machines[0].Key, "--ssh-config=" + machines[0].Config}
	for _, machine := range machines[:count] {
		flags = append(flags, "--ssh-ip-address="+machine.Address)
	}
	return flags
}

// AddNode implements tool.Tool.
func (t Tool) AddNode(ctx context.Context) error { return t.add(ctx, "node", "add") }

// AddControlPlane implements tool.Tool.
func (t Tool) AddControlPlane(ctx context.Context) error {
	return t.add(ctx, "node", "add", "--control-plane")
}

func (t Tool) add(ctx context.Context, command ...string) error {
	if t.Sandbox.Machines == nil {
		return t.run(ctx, command...)
	}
	status, err := t.Status(tool.Unwatched(ctx))
	if err != nil {
		return err
	}
	for _, machine := range t.Sandbox.Machines {
		if !slices.ContainsFunc(status.Nodes, func(n tool.Node) bool { return n.Machine == machine.Address }) {
			return t.run(ctx, append(command, "--ssh-ip-address="+machine.Address)...)
		}
	}
	return errors.New("no machine is free")
}
