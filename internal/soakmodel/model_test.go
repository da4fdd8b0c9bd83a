package soakmodel_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/internal/soakmodel"
)

// fake is a tool with one node and at most one fault.
type fake struct {
	soakmodel.World
	fault, identity  string
	options          map[string]string
	stopped, killing bool
	era              string
	saved            map[string]fake
}

func (f *fake) Start(_ context.Context, o tool.StartOptions) error {
	if f.fault == "renamed" && f.stopped && len(f.options) > 0 {
		f.identity += "'"
	}
	f.stopped = false
	changed := maps.Clone(f.options)
	for i, option := range o.ExtraConfig {
		key, value, _ := strings.Cut(option, "=")
		if bad := !slices.Contains(soakmodel.OptionKeys(), key); bad && f.fault != "accepting" {
			if f.fault == "no rollback" {
				f.options = changed
			}
			return errors.New("unknown flag")
		}
		if i == 0 || !f.killing || f.fault != "half a change" {
			changed[key] = value
		}
	}
	f.options = changed
	return nil
}

func (f *fake) Stop(context.Context) error {
	f.stopped = f.fault != "still running"
	return nil
}

func (f *fake) Status(context.Context) (tool.Status, error) {
	return tool.Status{State: map[bool]tool.State{true: tool.Stopped, false: tool.Running}[f.stopped], Nodes: []tool.Node{{Name: "a"}}}, nil
}

func (f *fake) Interrupt(ctx context.Context, _ soakmodel.Kill, command func(context.Context) error) (bool, error) {
	f.killing = true
	_ = command(ctx) // Nobody sees how a killed command would have ended.
	f.killing = false
	return true, nil
}

func (f *fake) NewEra(context.Context) (string, error) {
	f.era = rand.Text()
	return f.era, nil
}

func (f *fake) Snapshot(_ context.Context, verb tool.SnapshotVerb, name string) error {
	if verb == tool.Save {
		f.saved[name] = *f
	}
	if verb == tool.Restore && f.fault != "no restore" {
		f.era = f.saved[name].era
		if f.fault != "half a restore" {
			f.options = f.saved[name].options
		}
	}
	return nil
}

func (*fake) CutPower(context.Context, string) error { return nil }
func (*fake) Damage(int, filedamage.Harm) error      { return nil }

func (f *fake) Observe(context.Context) (soakmodel.Seen, error) {
	return soakmodel.Seen{Nodes: map[string]string{"a": f.identity}, Options: maps.Clone(f.options), Era: f.era}, nil
}

func TestEachFaultIsFoundAndShrunkToItsFewSteps(t *testing.T) {
	for fault, most := range map[string]int{"": 0, "renamed": 3, "accepting": 1, "no rollback": 1, "half a change": 1, "still running": 1, "no restore": 2, "half a restore": 3} {
		for seed := range int64(10) {
			replay := func(steps []soakmodel.Step) int {
				if taken, err := soakmodel.Run(t.Context(), &fake{fault: fault, identity: "a", options: map[string]string{}, saved: map[string]fake{}}, steps, func(int) {}); err != nil {
					return taken
				}
				return 0
			}
			steps := soakmodel.Draw(seed, 300, []tool.Feature{tool.ExtraConfig, tool.PowerCut, tool.Snapshots})
			short := soakmodel.Shrink(steps[:replay(steps)], 100, replay)
			if len(short) > most || (replay(short) > 0) != (fault != "") {
				t.Errorf("%q with seed %d shrinks to %q", fault, seed, short)
			}
		}
	}
}

func TestASeedAlwaysMeansTheSameStepsAndOnlyDeclaredOnes(t *testing.T) {
	long := soakmodel.Draw(7, 200, nil)
	if diff := cmp.Diff(long[:50], soakmodel.Draw(7, 50, nil)); diff != "" || fmt.Sprint(long) == fmt.Sprint(soakmodel.Draw(8, 200, nil)) {
		t.Errorf("the steps do not follow from the seed: %s", diff)
	}
	for _, step := range long {
		if !slices.Contains([]soakmodel.Action{soakmodel.Start, soakmodel.Stop, soakmodel.Damage}, step.Action) {
			t.Errorf("a tool with no feature has to %s", step)
		}
	}
}
