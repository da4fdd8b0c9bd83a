package lifecycle

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/spec"
)

func failure(_ Status, err error) error { return err }

func TestAForeignContextIsRefusedBeforeAnythingChanges(t *testing.T) {
	c := stubCluster(t, drivers.Status{State: drivers.Running})
	must(t, os.WriteFile(c.Contexts, []byte("users: [{name: dev, user: {token: abc}}]"), 0o600))
	for command, err := range map[string]error{
		"addons enable": failure(c.EnableAddon(t.Context(), "dev", spec.Addon{Name: spec.Ingress})),
		"node add":      failure(c.AddNode(t.Context(), "dev", "", false)),
		"unpause":       failure(c.Unpause(t.Context(), "dev")),
		"snapshot save": failure(c.SaveSnapshot(t.Context(), "dev", "good")),
	} {
		if reason, _ := fault.Explain(err); reason != fault.BadInput || !strings.Contains(err.Error(), "not drydock's") {
			t.Errorf("%s: %v", command, err)
		}
	}
	if after, err := c.stored.Load(); err != nil || !reflect.DeepEqual(c.state, after) {
		t.Errorf("the state is now %+v (%v)", after, err)
	}
}

func TestAFailedSnapshotBeforeAnUpgradeStartsWhatRan(t *testing.T) {
	for _, state := range []drivers.State{drivers.Running, drivers.Stopped} {
		err := stubCluster(t, drivers.Status{State: state}).saveBeforeUpgrade(t.Context(), "before")
		if err == nil || !strings.Contains(err.Error(), "the copy failed") || strings.Contains(err.Error(), "told to start") != (state == drivers.Running) {
			t.Errorf("%s: %v", state, err)
		}
	}
}

func TestAnUnreachableNodeIsNotTakenForStopped(t *testing.T) {
	ingress := spec.Addon{Name: spec.Ingress}
	for want, cause := range map[fault.Reason]error{fault.NodeUnreachable: errors.New("no route"), fault.MachineChanged: fault.New(fault.MachineChanged, "another key")} {
		c := stubCluster(t, drivers.Status{State: drivers.Unreachable, Cause: cause})
		_, kubectlErr := c.Kubeconfig(t.Context(), "dev")
		for command, err := range map[string]error{
			"addons enable": failure(c.EnableAddon(t.Context(), "dev", ingress)),
			"pause":         failure(c.Pause(t.Context(), "dev")),
			"unpause":       failure(c.Unpause(t.Context(), "dev")),
			"kubectl":       kubectlErr,
		} {
			if reason, _ := fault.Explain(err); reason != want || !errors.Is(err, cause) {
				t.Errorf("%s: %s: %v", command, reason, err)
			}
		}
	}
	must(t, failure(stubCluster(t, drivers.Status{State: drivers.Stopped}).EnableAddon(t.Context(), "dev", ingress)))
}

func TestANodeThatIsNotMadeHasNoAddress(t *testing.T) {
	address, err := stubCluster(t, drivers.Status{State: drivers.Absent}).Address(t.Context(), "dev", "")
	if reason, _ := fault.Explain(err); reason != fault.NotRunning {
		t.Errorf("got %q, %v", address, err)
	}
}

func TestAPreviewCountsFromARestoreThatWasCutShort(t *testing.T) {
	c := stubCluster(t, drivers.Status{State: drivers.Running})
	must(t, c.stored.EnsureKeys("dev"))
	must(t, c.stored.SaveSnapshot("good", c.state, []string{"dev"}, func(_, dir string) error {
		return os.WriteFile(filepath.Join(dir, "disk"), nil, 0o600)
	}))
	c.state.Spec.CPUs, c.state.Restoring = 4, "good"
	must(t, c.save())
	p, err := c.Preview(t.Context(), "dev", spec.Change{CPUs: new(4)})
	if err != nil || !slices.Equal(p.Changes, []string{`finish the restore of "good"`, "cpus: 2 -> 4"}) || !slices.Equal(p.Starts, []string{"dev"}) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAdviceNamesTheDriversThatCan(t *testing.T) {
	c := cluster{Manager: &Manager{Drivers: []drivers.Named{{Name: "silent", Driver: silent{}}, {Name: "stub", Driver: stub{}}}}, backend: silent{}}
	_, err := c.disks()
	if _, advice := fault.Explain(err); advice != "These do: stub." {
		t.Errorf("got %q", advice)
	}
}
