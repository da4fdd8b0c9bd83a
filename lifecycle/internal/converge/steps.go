package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/trace"
	"github.com/drydock/drydock/lifecycle/internal/controlplane"
	"github.com/drydock/drydock/lifecycle/internal/daemon"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kernel"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// bringUp is the whole life cycle. Every step compares what is with what should be, and is safe to repeat.
// It reports whether it got as far as changing Kubernetes.
func bringUp(ctx context.Context, c *instance.Cluster, host Host, goal Goal, image imageform.Image) (touched bool, err error) {
	s, wanted := &sequence{ctx: ctx, progress: c.Progress}, c.State.Spec

	// A failed repair does not stop the start, because the snapshot still has one intact copy of each file.
	if err := c.Store.RepairSnapshots(); err != nil {
		c.Progress.Note("a snapshot has a damaged file that could not be repaired: %v", err)
	}
	nodes := get(s, "boot nodes", func() ([]*node.Node, error) { return bootNodes(ctx, c, goal.Nodes, image) })
	defer instance.CloseAll(nodes)
	defer func() { err = c.BlameSpace(ctx, nodes, err) }()
	if c.Traits.SharesKernel {
		defer func() { err = kernel.BlameInotify(err) }()
	}
	s.do("open ports", func() error {
		return errors.Join(daemon.OpenPorts(ctx, c, host.DaemonCommand), daemon.CheckUDP(ctx, c, nodes))
	})
	if s.err != nil || wanted.NoKubernetes {
		return false, s.err
	}
	if err := checkHasData(ctx, c, nodes); err != nil {
		return false, err
	}

	upgraded := get(s, "install binaries", func() (bool, error) { return installBinaries(ctx, c, host.Images, nodes) })
	// A cluster that has worked before had its options checked before they were saved.
	if changed := changedComponents(spec.Spec{}, wanted); !c.HasWorked() && len(changed) > 0 {
		s.do(checkOptionsStep, func() error { return checkFlags(ctx, c.Progress, nodes[0], wanted, changed) })
	}
	s.do("configure proxy", func() error { return syncProxy(ctx, wanted, c.Waiter(), nodes) })
	s.do("copy files", func() error { return placeFiles(ctx, c, host.Images, nodes, goal.Images) })
	// This step also writes kubeadm's configuration, with the components' flags, to the control planes.
	planes := get(s, "issue certificates", func() (controlplane.Set, error) { return controlplane.Prepare(ctx, c, nodes) })
	awaitAgent := func() {}
	if wanted.EnforcesNetworkPolicy() {
		// A control plane leaves a CPU idle for much of its start.
		awaitAgent = s.meanwhile("install policy agent", func() error { return installPolicyAgent(ctx, nodes, planes.Nodes[0].PKI, host.Images) })
	}
	restartKubelets := get(s, "start control plane", func() (bool, error) { return planes.Start(ctx) })
	awaitAgent()
	api := get(s, "write kubeconfig", func() (clients, error) { return writeKubeconfig(ctx, c, host.Contexts, planes, goal.SwitchContext) })

	view := c.View(nodes, api.typed)
	s.retry = retrier{view: view, progress: c.Progress}
	rollingOut := get(s, "configure cluster", func() (bool, error) {
		planes.ReleaseLeases(ctx, api.typed)
		return configure(ctx, c, view, api.dynamic, planes.Plan)
	})
	s.do("start controllers", func() error { return planes.AwaitControllers(ctx) })
	s.do("join nodes", func() error {
		return joinNodes(ctx, c, view, planes.Nodes[0].PKI.Trust, joining{upgraded, restartKubelets})
	})
	view.Settled = time.Now()
	probes := get(s, "start services", func() (probePods, error) { return startServices(ctx, c, view, planes.Plan, rollingOut) })
	s.do("sync policies", func() error { return syncPolicies(ctx, wanted, view) })
	s.do("run test pods", func() error { return proveUsable(ctx, c, view, probes) })
	s.do("sync addons", func() error { return syncAddons(ctx, c, view, api.dynamic, host.Images) })
	s.do("check storage", func() error { return checkStorage(ctx, c, view) })
	return true, s.err
}

// sequence runs named steps until one fails, and skips the rest.
type sequence struct {
	ctx      context.Context
	progress *progress.Reporter
	// retry is set once the API is up.
	retry retrier
	err   error
}

func (s *sequence) do(name string, step func() error) {
	if s.err != nil {
		return
	}
	if err := s.progress.Step(name, func() error {
		defer trace.Span(s.ctx, trace.Step, name)()
		if s.retry.view.API == nil {
			return step()
		}
		return s.retry.whileBusy(s.ctx, step)
	}); err != nil {
		s.err = fmt.Errorf("%s: %w", name, err)
	}
}

// meanwhile is do in the background. The step's failure counts from the call of await.
func (s *sequence) meanwhile(name string, step func() error) (await func()) {
	branch := *s
	var running sync.WaitGroup
	running.Go(func() { branch.do(name, step) })
	return func() {
		running.Wait()
		s.err = cmp.Or(s.err, branch.err)
	}
}

// get is do for a step with a result. A step that is skipped gives the zero value.
func get[T any](s *sequence, name string, step func() (T, error)) (result T) {
	s.do(name, func() (err error) {
		result, err = step()
		return err
	})
	return result
}
