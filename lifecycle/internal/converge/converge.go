package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// propose makes next the spec and remembers what last worked. Both are saved in
// one write, so after a crash the next start goes on with all of the change or none.
func (c *cluster) propose(next spec.Spec, exists bool) {
	previous := c.state.Spec
	c.state.Spec = next
	switch {
	case next.NoKubernetes || c.state.Fallback != nil:
	case !exists || previous.NoKubernetes:
		c.state.Fallback = &store.Fallback{New: true}
	case !reflect.DeepEqual(previous, next):
		c.state.Fallback = &store.Fallback{Options: previous.Options, Addons: previous.Addons, Files: previous.Files, KubernetesVersion: previous.KubernetesVersion}
	}
}

// converge saves the spec and brings the cluster to it, or else back to the options, files and addons that last worked.
func (c *cluster) converge(ctx context.Context, g goal) error {
	touched, err := c.attempt(ctx, g)
	fallback := c.state.Fallback
	switch reason, _ := fault.Explain(err); {
	case err == nil || fallback == nil || !touched || ctx.Err() != nil || reason == fault.DiskFull || reason == fault.StateUnreadable:
		return err
	case fallback.New && slices.Contains([]fault.Reason{fault.BadInput, fault.ComponentFailed, fault.PodCrash}, reason):
		return c.forgetOptions(err)
	case fallback.New || len(c.state.Spec.Diff(c.lastWorked())) == 0:
		return err
	}
	return c.rollBack(ctx, g, err)
}

// lastWorked is the spec with the fallback, which there must be, put in.
func (c *cluster) lastWorked() spec.Spec {
	s, fallback := c.state.Spec, c.state.Fallback
	s.Options, s.Addons, s.Files = fallback.Options, fallback.Addons, fallback.Files
	return s
}

func (c *cluster) rollBack(ctx context.Context, g goal, cause error) error {
	failed := c.state.Spec
	c.state.Spec = c.lastWorked()
	for _, line := range failed.Diff(c.state.Spec) {
		c.Progress.Note("going back: %s", line)
	}
	undone := "The change was undone, and the cluster runs as it did before."
	if former := c.state.Fallback.KubernetesVersion; former != "" && former != failed.KubernetesVersion {
		undone = "The options, files and addons are as they were, and the cluster runs " + failed.KubernetesVersion + "."
	}
	_, err := c.attempt(ctx, g)
	reason, advice := fault.Explain(cause)
	switch again, _ := fault.Explain(err); {
	case err == nil && !g.asked:
		c.Progress.Note("warning: the change of an interrupted command did not work, and was undone: %v", cause)
		return nil
	case err == nil && reason == fault.ComponentFailed:
		advice = "Correct the option, and run the command again."
		fallthrough
	case err == nil:
		return fault.New(reason, "%w\n%s", cause, undone).Advise("%s", advice)
	case again == fault.Admission && reason == fault.Admission:
		return fault.New(reason, "%w\nThe change was undone.", cause).Advise("%s", advice)
	}
	return errors.Join(cause, fmt.Errorf("going back to what last worked failed too: %w", err))
}

// forgetOptions keeps a mistyped option from failing every later start of a cluster that has never worked.
func (c *cluster) forgetOptions(cause error) error {
	kept := c.state.Spec.Options.Fixed(history(c.state, true).Registered)
	if len(kept) == len(c.state.Spec.Options) {
		return cause
	}
	c.state.Spec.Options = kept
	reason, advice := fault.Explain(cause)
	if reason == fault.ComponentFailed {
		advice = "Correct the option."
	}
	return errors.Join(fault.New(reason, "%w", cause).Advise("%s The components' options were not kept, so give them all again.", advice), c.save())
}

// onTrial reports whether the component has other options than those that last worked.
func (c *cluster) onTrial(component spec.Component) bool {
	return c.state.Fallback != nil && !c.state.Spec.SameFor(component, c.lastWorked())
}

// noteUsable gives a new cluster something to go back to, should an addon fail.
func (c *cluster) noteUsable() error {
	if c.hasWorked() {
		return nil
	}
	c.state.Fallback = &store.Fallback{Options: c.state.Spec.Options, Files: c.state.Spec.Files, KubernetesVersion: c.state.Spec.KubernetesVersion}
	return c.save()
}

// commit records that the spec works, and that nothing is left to do.
func (r *run) commit() error {
	r.state.Fallback, r.state.Retired, r.state.MayBePaused = nil, nil, false
	if slices.Contains(r.goal.nodes, r.state.Joining) {
		r.state.Joining = 0
	}
	return r.save()
}

// unfinished reports whether a command has begun a change that none has seen through.
func (c *cluster) unfinished() bool {
	return c.state.Fallback != nil || c.state.Joining != 0 || c.state.Retired != nil || c.state.Restoring != ""
}
