package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// await waits for something that the node's kubelet must do, and gives up as
// soon as that kubelet is seen to be failing, or an object of the user's is in the way.
func (r *run) await(ctx context.Context, n *node.Node, what string, probe wait.Probe) error {
	return r.waiter().For(ctx, what, func(ctx context.Context) error {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		if words := n.KubeletCrashed(ctx); words != "" {
			return r.componentFailed("kubelet", n, words)
		}
		return r.diagnose().Blame(ctx, err)
	})
}

// rehearsing is for a wait on someone else's write. Once it drags on, a dry run of
// that write shows whether the API refuses it, which nothing else would.
func (r *run) rehearsing(probe, dryRun wait.Probe) wait.Probe {
	began := time.Now()
	return func(ctx context.Context) error {
		err := probe(ctx)
		if err == nil || time.Since(began) < r.slowed(5*time.Second) {
			return err
		}
		return errors.Join(err, dryRun(ctx))
	}
}

func (r *run) componentFailed(component string, n *node.Node, words string) error {
	return fault.New(fault.ComponentFailed, "%s on %s keeps exiting: %s", component, n.Name, words).
		Advise("If an option is at fault, remove it: drydock start -p %s --unset-extra-config=%s.KEY", r.stored.Name, component)
}
