package lifecycle

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/spec"
)

// inspection is what the driver says of nodes, by their numbers.
type inspection map[int]drivers.Status

// inspect asks about the nodes at once, so that one that is silent costs the others no time.
func (c *cluster) inspect(ctx context.Context, numbers []int) (inspection, error) {
	var mu sync.Mutex
	found := inspection{}
	return found, each(ctx, numbers, func(ctx context.Context, number int) error {
		status, err := c.backend.Inspect(ctx, c.machine(number))
		mu.Lock()
		defer mu.Unlock()
		found[number] = status
		return err
	})
}

// running returns, in order, the numbers of the nodes that are powered on.
func (found inspection) running() (numbers []int) {
	for _, number := range slices.Sorted(maps.Keys(found)) {
		if found[number].State == drivers.Running {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// addresses returns, in order, those of the nodes, running or not, as far as they are known.
func (found inspection) addresses() (list []netip.Addr) {
	for _, number := range slices.Sorted(maps.Keys(found)) {
		if address := found[number].Address; address.IsValid() {
			list = append(list, address.Addr())
		}
	}
	return list
}

func (c *cluster) running(ctx context.Context) ([]int, error) {
	found, err := c.inspect(ctx, c.state.Spec.Nodes)
	if err != nil {
		return nil, err
	}
	return found.running(), nil
}

// runningWithControlPlane is running, but fails unless a control plane is among them.
func (c *cluster) runningWithControlPlane(ctx context.Context) ([]int, error) {
	found, err := c.inspect(ctx, c.state.Spec.Nodes)
	if err == nil && len(c.controlPlanesAmong(found.running())) == 0 {
		err = c.checkFirstRuns(found)
	}
	return found.running(), err
}

// checkFirstRuns does not call a node stopped that may well run, out of reach.
func (c *cluster) checkFirstRuns(found inspection) error {
	switch first := found[spec.FirstNode]; first.State {
	case drivers.Running:
		return nil
	case drivers.Unreachable:
		if reason, _ := fault.Explain(first.Cause); reason != fault.Failed {
			return first.Cause
		}
		return fault.New(fault.NodeUnreachable, "cannot reach the node %s: %w", c.stored.Name, first.Cause).
			Advise("See that its machine is on and can be reached, then run the command again.")
	default:
		return c.notRunning(spec.FirstNode)
	}
}

func (c *cluster) notRunning(number int) error {
	return fault.New(fault.NotRunning, "the node %s is not running", c.machine(number).Name).
		Advise("Run 'drydock start -p %s'.", c.stored.Name)
}
