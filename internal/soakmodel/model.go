package soakmodel

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/filedamage"
)

// MaxNodes is the largest number of nodes that a cluster grows to.
const MaxNodes = 3

// World is the system under test: a tool with one cluster, and the faults that can be injected into them.
type World interface {
	tool.Tool
	// Interrupt runs a command of the tool, and reports whether the kill came in time to end it.
	Interrupt(ctx context.Context, kill Kill, command func(context.Context) error) (killed bool, err error)
	CutPower(ctx context.Context, node string) error
	Damage(pick int, harm filedamage.Harm) error
	// NewEra writes a new, unique marker to the API and returns it. Observe reports it
	// as Seen.Era, until a restore brings back an earlier marker.
	NewEra(ctx context.Context) (string, error)
	// Share starts the cluster with a forwarded port and a mount, or without them.
	Share(ctx context.Context, on bool) error
	// Observe fails unless the cluster is usable and has every write that it has acknowledged.
	Observe(ctx context.Context) (Seen, error)
}

// Seen is the observed state of a running cluster.
type Seen struct {
	// Nodes holds each node's identity, by name.
	Nodes map[string]string
	// Options holds the value in effect, by COMPONENT.KEY.
	Options map[string]string
	Ingress bool
	Shared  bool
	Era     string
}

// newNode stands for the name and identity of a node that has not been seen yet.
const newNode = "a new node"

func (s Seen) clone() Seen {
	s.Nodes, s.Options = maps.Clone(s.Nodes), maps.Clone(s.Options)
	return s
}

// model tracks the state that the cluster must have.
type model struct {
	world   World
	want    Seen
	stopped bool
	// saved is the state in the only snapshot, which is named after its Era. An empty Era means that there is no snapshot.
	saved Seen
}

// Run starts a new cluster and takes the steps. It returns how many it took, the one that failed included.
func Run(ctx context.Context, world World, steps []Step, announce func(i int)) (taken int, err error) {
	m := model{world: world}
	if err := m.start(ctx); err != nil {
		return 0, err
	}
	if m.want, err = world.Observe(ctx); err != nil {
		return 0, err
	}
	for i, step := range steps {
		announce(i)
		if err := m.take(ctx, step); err != nil {
			return i + 1, err
		}
	}
	// If the last step stopped the cluster, starting it shows whether that stop lost anything.
	return len(steps), m.wake(ctx)
}

func (m *model) start(ctx context.Context) error { return m.world.Start(ctx, tool.StartOptions{}) }

func (m *model) wake(ctx context.Context) error {
	if !m.stopped {
		return nil
	}
	if err := m.start(ctx); err != nil {
		return err
	}
	return m.expect(ctx, m.want)
}

// expect checks that the running cluster matches one of the outcomes, and makes that the expected state from now on.
func (m *model) expect(ctx context.Context, outcomes ...Seen) error {
	seen, err := m.world.Observe(ctx)
	if err != nil {
		return err
	}
	got := seen.clone()
	for name := range seen.Nodes {
		known := slices.ContainsFunc(outcomes, func(outcome Seen) bool { return outcome.Nodes[name] != "" })
		if !known && got.Nodes[newNode] == "" {
			delete(got.Nodes, name)
			got.Nodes[newNode] = newNode
		}
	}
	if !slices.ContainsFunc(outcomes, func(outcome Seen) bool { return cmp.Equal(outcome, got, cmpopts.EquateEmpty()) }) {
		return fmt.Errorf("the cluster is none of the %d that it may be; against the first (-want +got):\n%s", len(outcomes), cmp.Diff(outcomes[0], got))
	}
	m.want, m.stopped = seen, false
	return m.expectState(ctx, tool.Running)
}

func (m *model) expectState(ctx context.Context, want tool.State) error {
	status, err := m.world.Status(ctx)
	if err == nil && status.State != want {
		return fmt.Errorf("the cluster is %s, and status says %s", want, status.State)
	}
	return err
}

func (m *model) take(ctx context.Context, step Step) error {
	if slices.Contains([]Action{AddNode, AddControlPlane, DeleteNode, CutPower, Pause, Save, Restore}, step.Action) {
		if err := m.wake(ctx); err != nil {
			return err
		}
	}
	status, err := m.world.Status(ctx)
	if err != nil {
		return err
	}
	if step.Action == CutPower || step.Action == Damage {
		if step.Action == CutPower {
			err = m.world.CutPower(ctx, status.Nodes[step.Pick%len(status.Nodes)].Name)
		} else {
			err = m.world.Damage(step.Pick, step.Harm)
		}
		if err != nil {
			return err
		}
		m.stopped = true // The cluster counts as stopped, and one start must repair it.
		return m.wake(ctx)
	}
	if step.Action == Save || step.Action == Restore {
		return m.snapshot(ctx, step)
	}
	// Adding to a full cluster becomes a delete, and deleting from a one-node cluster becomes an add.
	if (step.Action == AddNode || step.Action == AddControlPlane) && len(status.Nodes) >= MaxNodes {
		step.Action = DeleteNode
	} else if step.Action == DeleteNode && len(status.Nodes) == 1 {
		step.Action = AddNode
	}
	command, next := m.plan(step, status)
	return m.change(ctx, step, command, next)
}
