package instance

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	// bootTimeout is for a node to answer SSH, before the driver's slowdown.
	bootTimeout  = time.Minute
	consoleLines = 20
	panicMark    = "Kernel panic - not syncing"
)

// Boot powers a node on, if need be, and returns it once it answers SSH. The image is needed only for a cluster's first machines.
func (c *Cluster) Boot(ctx context.Context, number int, image imageform.Image) (n *node.Node, err error) {
	machine := c.Machine(number)
	before, err := c.Driver.Inspect(ctx, machine)
	if err != nil {
		return nil, err
	}
	n, err = c.powerOn(ctx, number, image)
	// A node that has just lost power looks running while the kernel ends its processes.
	if err != nil && before.State == drivers.Running {
		if after, inspectErr := c.Driver.Inspect(ctx, machine); inspectErr == nil && after.State == drivers.Stopped {
			n, err = c.powerOn(ctx, number, image)
		}
	}
	if err == nil && n.Paused {
		c.Progress.Note("resuming %s, which was paused", n.Name)
		err = n.Resume(ctx)
	}
	// On an emulated host, no start would finish without a slowdown.
	if err == nil && !n.Emulated && c.Traits.Slowdown > 1 {
		n.Emulated, err = n.HasEmulatedCPU(ctx)
	}
	if err != nil || !c.Traits.OwnClock {
		return n, err
	}
	// A guest's clock stands still while the host sleeps.
	ahead, err := n.SyncClock(ctx)
	if ahead.Abs() > time.Minute {
		c.Progress.Note("the clock of %s was off by %s, and is now set", n.Name, ahead.Round(time.Second))
	}
	return n, err
}

func (c *Cluster) powerOn(ctx context.Context, number int, image imageform.Image) (*node.Node, error) {
	machine := c.Machine(number)
	keys, err := c.Store.Keys(machine.Name)
	if err != nil {
		return nil, err
	}
	options := c.State.Spec.Options
	boot := drivers.Boot{Image: image, Identity: keys.Identity(), Mounts: c.State.Spec.Mounts, Avoid: []netip.Prefix{options.PodRange(), options.ServiceRange()}}
	if err := c.Driver.Start(ctx, machine, boot); err != nil {
		return nil, err
	}
	return c.awaitSSH(ctx, number)
}

// awaitSSH fails with the last attempt's reason and the end of the node's console.
func (c *Cluster) awaitSSH(ctx context.Context, number int) (n *node.Node, err error) {
	machine := c.Machine(number)
	err = c.WaiterFor(bootTimeout).For(ctx, "SSH on "+machine.Name, func(ctx context.Context) (err error) {
		n, err = c.Connect(ctx, number)
		known, hopeless := errors.AsType[*fault.Error](err)
		switch {
		case hopeless && known.Reason == fault.NotRunning:
			return fault.New(fault.NodeUnreachable, "%s powered off while booting", machine.Name)
		// Only a machine with a disk has a kernel of its own.
		case err != nil && c.Traits.Image == imageform.Disk && strings.Contains(c.Console(ctx, machine), panicMark):
			return fault.New(fault.NodeUnreachable, "the kernel of %s has panicked", machine.Name)
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return n, err
	}
	reason, advice := fault.Explain(err)
	if _, ok := c.Driver.(drivers.Console); !ok {
		return nil, err
	}
	if reason == fault.Timeout || advice == "" {
		advice = "Run 'drydock stop' and 'drydock start'. On a slow machine, raise --wait-timeout. The node's files are under " + machine.Dir + "."
	}
	tail := "Its console is empty."
	if text := c.Console(ctx, machine); strings.TrimSpace(text) != "" {
		tail = "The end of its console:\n  " + strings.ReplaceAll(shell.Tail(text, consoleLines), "\n", "\n  ")
	}
	return nil, fault.New(fault.NodeUnreachable, "%w\n%s", err, tail).Advise("%s", advice)
}

// Console returns the end of a machine's boot messages, or "" if the driver has none.
func (c *Cluster) Console(ctx context.Context, machine drivers.Machine) string {
	source, ok := c.Driver.(drivers.Console)
	if !ok {
		return ""
	}
	text, _ := source.Console(ctx, machine) // The console is only ever extra detail, so its failure is ignored.
	// The stack that follows a panic would push its cause out of sight.
	if before, after, panicked := strings.Cut(text, panicMark); panicked {
		reason, _, _ := strings.Cut(after, "\n")
		return before + panicMark + reason
	}
	return text
}
