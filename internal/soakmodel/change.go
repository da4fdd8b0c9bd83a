package soakmodel

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
)

// plan returns the step's command, and the state that the cluster must have after it.
func (m *model) plan(step Step, status tool.Status) (func(context.Context) error, Seen) {
	next := m.want.clone()
	switch step.Action {
	case Stop:
		return m.world.Stop, next
	case AddNode:
		next.Nodes[newNode] = newNode
		return m.world.AddNode, next
	case AddControlPlane:
		next.Nodes[newNode] = newNode
		return m.world.AddControlPlane, next
	case Pause:
		return m.world.Pause, next
	case Share:
		next.Shared = !next.Shared
		return func(ctx context.Context) error { return m.world.Share(ctx, next.Shared) }, next
	case DeleteNode:
		node := status.Nodes[1+step.Pick%(len(status.Nodes)-1)].Name
		delete(next.Nodes, node)
		return func(ctx context.Context) error { return m.world.DeleteNode(ctx, node) }, next
	case Enable:
		next.Ingress = true
		return func(ctx context.Context) error { return m.world.EnableIngress(ctx, "") }, next
	case Disable:
		next.Ingress = false
		return m.world.DisableIngress, next
	case GoodOption:
		for _, option := range step.Options {
			key, value, _ := strings.Cut(option, "=")
			next.Options[key] = value
		}
	}
	return func(ctx context.Context) error {
		return m.world.Start(ctx, tool.StartOptions{ExtraConfig: step.Options})
	}, next
}

func (m *model) change(ctx context.Context, step Step, command func(context.Context) error, next Seen) (err error) {
	killed := false
	if step.Kill == nil {
		err = command(ctx)
	} else {
		killed, err = m.world.Interrupt(ctx, *step.Kill, command)
	}
	switch {
	case killed && !step.Kill.Again:
		if err := m.start(ctx); err != nil {
			return err
		}
		return m.expect(ctx, next, m.want)
	case killed && slices.Contains([]Action{AddNode, AddControlPlane, DeleteNode}, step.Action):
		// Repeating one of these commands after it has taken effect would add or delete a second node.
		if status, statusErr := m.world.Status(ctx); statusErr == nil && status.State == tool.Running && len(status.Nodes) == len(next.Nodes) {
			return m.expect(ctx, next)
		}
		fallthrough
	case killed:
		err = command(ctx)
	}

	switch {
	case errors.Is(err, tool.ErrAdapter) || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case step.Action == BadOption && err == nil:
		return errors.New("the bad option was accepted")
	case step.Action == BadOption && m.stopped:
		return m.wake(ctx)
	case step.Action != BadOption && err != nil:
		return err
	case step.Action == Pause:
		if err := m.expectState(ctx, tool.Paused); err != nil {
			return err
		}
		if err := m.world.Unpause(ctx); err != nil {
			return err
		}
	case step.Action == Stop || (m.stopped && (step.Action == Enable || step.Action == Disable)):
		m.want, m.stopped = next, true
		return m.expectState(ctx, tool.Stopped)
	}
	return m.expect(ctx, next)
}

// snapshot saves a snapshot in place of the previous one, or restores it. A restore with no snapshot yet becomes a save.
func (m *model) snapshot(ctx context.Context, step Step) (err error) {
	if m.want.Era, err = m.world.NewEra(ctx); err != nil {
		return err
	}
	do := func(verb tool.SnapshotVerb, era string) func(context.Context) error {
		return func(ctx context.Context) error { return m.world.Snapshot(ctx, verb, era) }
	}
	if step.Action == Restore && m.saved.Era != "" {
		next := m.saved.clone()
		next.Shared = m.want.Shared // Ports and mounts belong to the host, so a restore keeps them.
		return m.change(ctx, step, do(tool.Restore, next.Era), next)
	}
	if step.Action == Restore {
		step = Step{Action: Save}
	}
	if err := m.change(ctx, step, do(tool.Save, m.want.Era), m.want); err != nil {
		return err
	}
	if step.Kill != nil {
		_ = do(tool.Discard, m.want.Era)(ctx) // The killed save may have left no snapshot.
		return nil
	}
	former := m.saved.Era
	if m.saved = m.want.clone(); former == "" {
		return nil
	}
	return do(tool.Discard, former)(ctx)
}
