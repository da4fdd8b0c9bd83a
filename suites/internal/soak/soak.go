// Package soak runs the random steps of package soakmodel on a real cluster.
package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/soakmodel"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

const (
	// MaxSteps limits a soak test to about two days.
	MaxSteps = 10_000
	// replays limits the attempts at shrinking, since each creates a cluster.
	replays  = 12
	idFormat = "soak/seed-%d-steps-%d"
)

// Specs declares the soak of one seed.
func Specs(seed int64, steps int) framework.Specs {
	return func(f *framework.Framework) {
		ginkgo.It(fmt.Sprintf(idFormat, seed, steps)+": Through random commands, kills, power cuts and damaged files, nodes keep their identity, options stay in effect and no acknowledged write is lost.",
			f.Promise(promise.Needs(tool.Restart, tool.Kubeadm), promise.Uses(tool.IngressAddon), promise.Length(1+steps)),
			func(ctx context.Context) { soak(ctx, f, seed, steps) })
	}
}

// Find returns the soak that has the ID.
func Find(id string) (framework.Specs, bool) {
	var seed int64
	var steps int
	_, err := fmt.Sscanf(id, idFormat, &seed, &steps)
	return Specs(seed, steps), err == nil
}

func soak(ctx context.Context, f *framework.Framework, seed int64, count int) {
	steps := soakmodel.Draw(seed, count, slices.DeleteFunc(slices.Clone(f.Features), func(feature tool.Feature) bool { return f.Withheld[feature] != "" }))
	w := &world{Tool: f.Tool, f: f}
	taken, err := w.run(ctx, steps, func(i int) { framework.Progress(fmt.Sprintf("%d: %s", i+1, steps[i])) })
	if err == nil {
		framework.Progress(fmt.Sprintf("%d steps, with %d kills that ended a command, kept all %d acknowledged writes", taken, w.kills, w.ledger.Len()))
		return
	}
	if errors.Is(err, tool.ErrAdapter) || taken == 0 || ctx.Err() != nil {
		framework.Must(err)
	}
	// This is shown at once, because shrinking can take hours.
	failure := fmt.Sprintf("seed %d failed at step %d (%s): %s", seed, taken, steps[taken-1], firstLine(err))
	framework.Progress(failure)
	framework.Explain(failure)
	// The evidence is saved now, because shrinking may delete the cluster to reuse its machine.
	f.SaveEvidence(ctx)
	if !f.KeepFailed || !f.Has(tool.WholeMachine) {
		framework.Explain(shrink(ctx, f, steps[:taken]))
	}
	framework.Must(err)
}

// shrink replays shorter sequences, and describes the shortest that fails. A failed delete
// does not end the spec, since that would hide the original failure.
func shrink(ctx context.Context, f *framework.Framework, steps []soakmodel.Step) string {
	if f.Has(tool.WholeMachine) {
		if err := f.Tool.Delete(ctx); err != nil {
			return fmt.Sprintf("Nothing was replayed, since delete failed: %s\nThe sequence ended with:", firstLine(err))
		}
	}
	tries := 0
	var last, deleteErr error
	short := soakmodel.Shrink(steps, replays, func(candidate []soakmodel.Step) int {
		if deleteErr != nil || ctx.Err() != nil {
			return 0 // What is left, or the interrupt, could make a replay fail.
		}
		tries++
		framework.Progress(fmt.Sprintf("shrinking: replaying %d steps", len(candidate)))
		fresh := f.Sibling(fmt.Sprintf("%s-r%d", f.Sandbox.Cluster, tries), fmt.Sprint("replay-", tries))
		taken, err := (&world{Tool: fresh.Tool, f: fresh}).run(ctx, candidate, func(int) {})
		deleteErr = fresh.Tool.Delete(ctx)
		if err == nil || errors.Is(err, tool.ErrAdapter) || ctx.Err() != nil {
			return 0
		}
		last = err
		return taken
	})
	lines := []string{fmt.Sprintf("After %d replays, the shortest sequence that fails on a new cluster is:", tries)}
	for i, step := range short {
		lines = append(lines, fmt.Sprintf("  %d: %s", i+1, step))
	}
	if deleteErr != nil {
		lines = append(lines, "The replays ended early, since delete failed: "+firstLine(deleteErr))
	}
	if last == nil {
		return strings.Join(append(lines, "No shorter one failed."), "\n")
	}
	return strings.Join(append(lines, "It ends with: "+firstLine(last), "The whole sequence ended with:"), "\n")
}

func firstLine(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}
