package lifecycle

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

// boot returns the node once it answers. One that has just lost power can still be seen
// running, while the kernel ends its processes, and is then started when it has gone off.
func (c *cluster) boot(ctx context.Context, number int, image imageform.Image) (n *node.Node, err error) {
	machine := c.machine(number)
	before, err := c.backend.Inspect(ctx, machine)
	if err != nil {
		return nil, err
	}
	n, err = c.powerOn(ctx, number, image)
	if err != nil && before.State == drivers.Running {
		if after, inspectErr := c.backend.Inspect(ctx, machine); inspectErr == nil && after.State == drivers.Stopped {
			n, err = c.powerOn(ctx, number, image)
		}
	}
	if err == nil && n.Paused {
		c.Progress.Note("resuming %s, which was paused", n.Name)
		err = n.Resume(ctx)
	}
	if err != nil || !c.traits.OwnClock {
		return n, err
	}
	// A guest's clock stands still while the host sleeps.
	ahead, err := n.SyncClock(ctx)
	if ahead.Abs() > time.Minute {
		c.Progress.Note("the clock of %s was off by %s, and is now set", n.Name, ahead.Round(time.Second))
	}
	if err == nil && !n.Emulated {
		n.Emulated, err = n.HasEmulatedCPU(ctx)
	}
	return n, err
}

func (c *cluster) powerOn(ctx context.Context, number int, image imageform.Image) (*node.Node, error) {
	machine := c.machine(number)
	keys, err := c.stored.Keys(machine.Name)
	if err != nil {
		return nil, err
	}
	options := c.state.Spec.Options
	boot := drivers.Boot{Image: image, Identity: keys.Identity(), Mounts: c.state.Spec.Mounts, Avoid: []netip.Prefix{options.PodRange(), options.ServiceRange()}}
	if err := c.backend.Start(ctx, machine, boot); err != nil {
		return nil, err
	}
	return c.awaitSSH(ctx, number)
}

// awaitSSH fails with the last attempt's reason and the end of the node's console.
func (c *cluster) awaitSSH(ctx context.Context, number int) (n *node.Node, err error) {
	machine := c.machine(number)
	err = c.waiterFor(bootTimeout).For(ctx, "SSH on "+machine.Name, func(ctx context.Context) (err error) {
		n, err = c.connect(ctx, number)
		known, hopeless := errors.AsType[*fault.Error](err)
		switch {
		case hopeless && known.Reason == fault.NotRunning:
			return fault.New(fault.NodeUnreachable, "%s powered off while booting", machine.Name)
		// Only a machine with a disk has a kernel of its own.
		case err != nil && c.traits.Image == imageform.Disk && strings.Contains(c.console(ctx, machine), panicMark):
			return fault.New(fault.NodeUnreachable, "the kernel of %s has panicked", machine.Name)
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return n, err
	}
	reason, advice := fault.Explain(err)
	if _, ok := c.backend.(drivers.Console); !ok {
		return nil, err
	}
	if reason == fault.Timeout || advice == "" {
		advice = "Run 'drydock stop' and 'drydock start'. On a slow machine, raise --wait-timeout. The node's files are under " + machine.Dir + "."
	}
	tail := "Its console is empty."
	if text := c.console(ctx, machine); strings.TrimSpace(text) != "" {
		tail = "The end of its console:\n  " + strings.ReplaceAll(shell.Tail(text, consoleLines), "\n", "\n  ")
	}
	return nil, fault.New(fault.NodeUnreachable, "%w\n%s", err, tail).Advise("%s", advice)
}

func (c *cluster) console(ctx context.Context, machine drivers.Machine) string {
	source, ok := c.backend.(drivers.Console)
	if !ok {
		return ""
	}
	text, _ := source.Console(ctx, machine) // It only adds to another error.
	// The stack that follows a panic would push its cause out of sight.
	if before, after, panicked := strings.Cut(text, panicMark); panicked {
		reason, _, _ := strings.Cut(after, "\n")
		return before + panicMark + reason
	}
	return text
}
