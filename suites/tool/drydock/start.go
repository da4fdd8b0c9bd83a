package drydock

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/suites/tool"
)

// Start implements tool.Tool.
func (t Tool) Start(ctx context.Context, o tool.StartOptions) error {
	args := []string{"start"}
	// These are given for a new cluster only, so that a later start is a plain one.
	if status, err := t.Status(ctx); err == nil && status.State == tool.Absent {
		driver, err := t.doctor(ctx)
		if err != nil {
			return err
		}
		args = append(args, "--driver="+t.Sandbox.Driver)
		if driver.Remote {
			args = append(args, t.machineFlags(max(o.Nodes, 1))...)
		}
		if !driver.Brought {
			o.Outside = cmp.Or(o.Outside, tool.Offline)
		}
		// Three virtual machines of the default size would not fit a small laptop.
		if driver.OwnClock {
			o.MemoryMiB = cmp.Or(o.MemoryMiB, 2048)
		}
	}
	args = append(args, o.Flags()...)
	return t.run(ctx, args...)
}

func (t Tool) machineFlags(count int) []string {
	machines := t.Sandbox.Machines
	flags := []string{"--ssh-key=" + machines[0].Key, "--ssh-config=" + machines[0].Config}
	for _, machine := range machines[:count] {
		flags = append(flags, "--ssh-ip-address="+machine.Address)
	}
	return flags
}

// AddNode implements tool.Nodes.
func (t Tool) AddNode(ctx context.Context) error {
	if t.Sandbox.Machines == nil {
		return t.run(ctx, "node", "add")
	}
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	for _, machine := range t.Sandbox.Machines {
		if !slices.ContainsFunc(status.Nodes, func(n tool.Node) bool { return n.Machine == machine.Address }) {
			return t.run(ctx, "node", "add", "--ssh-ip-address="+machine.Address)
		}
	}
	return errors.New("no machine is free")
}
