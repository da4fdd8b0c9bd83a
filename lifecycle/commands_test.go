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
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/instancetest"
	"github.com/drydock/drydock/lifecycle/spec"
)

// managed returns a stored cluster whose node has the status, and its manager.
func managed(t *testing.T, status drivers.Status) (*Manager, *instance.Cluster) {
	c := instancetest.Cluster(t, status)
	return &Manager{
		Home: c.Home, KubeconfigPath: filepath.Join(t.TempDir(), "config"), Drivers: []drivers.Named{{Name: "stub", Driver: c.Driver}},
		Progress: c.Progress, DaemonCommand: func(string) []string { return nil },
	}, c
}

func failure(_ Status, err error) error { return err }

func TestAForeignContextIsRefusedBeforeAnythingChanges(t *testing.T) {
	m, c := managed(t, drivers.Status{State: drivers.Running})
	instancetest.Must(t, os.WriteFile(m.KubeconfigPath, []byte("users: [{name: dev, user: {token: abc}}]"), 0o600))
	for command, err := range map[string]error{
		"addons enable": failure(m.EnableAddon(t.Context(), "dev", spec.Addon{Name: spec.Ingress})),
		"node add":      failure(m.AddNode(t.Context(), "dev", "", false)),
		"unpause":       failure(m.Unpause(t.Context(), "dev")),
		"snapshot save": failure(m.SaveSnapshot(t.Context(), "dev", "good")),
	} {
		if reason, _ := fault.Explain(err); reason != fault.BadInput || !strings.Contains(err.Error(), "drydock did not create") {
			t.Errorf("%s: %v", command, err)
		}
	}
	if after, err := c.Store.Load(); err != nil || !reflect.DeepEqual(c.State, after) {
		t.Errorf("the state is now %+v (%v)", after, err)
	}
}

func TestAFailedSnapshotBeforeAnUpgradeStartsWhatRan(t *testing.T) {
	for _, state := range []drivers.State{drivers.Running, drivers.Stopped} {
		m, c := managed(t, drivers.Status{State: state})
		err := m.saveBeforeUpgrade(t.Context(), c, "before")
		if err == nil || !strings.Contains(err.Error(), "the copy failed") || strings.Contains(err.Error(), "told to start") != (state == drivers.Running) {
			t.Errorf("%s: %v", state, err)
		}
	}
}

func TestAnUnreachableNodeIsNotTakenForStopped(t *testing.T) {
	ingress := spec.Addon{Name: spec.Ingress}
	for want, cause := range map[fault.Reason]error{fault.NodeUnreachable: errors.New("no route"), fault.MachineChanged: fault.New(fault.MachineChanged, "another key")} {
		m, _ := managed(t, drivers.Status{State: drivers.Unreachable, Cause: cause})
		_, kubectlErr := m.Kubeconfig(t.Context(), "dev")
		for command, err := range map[string]error{
			"addons enable": failure(m.EnableAddon(t.Context(), "dev", ingress)),
			"pause":         failure(m.Pause(t.Context(), "dev")),
			"unpause":       failure(m.Unpause(t.Context(), "dev")),
			"kubectl":       kubectlErr,
		} {
			if reason, _ := fault.Explain(err); reason != want || !errors.Is(err, cause) {
				t.Errorf("%s: %s: %v", command, reason, err)
			}
		}
	}
	m, _ := managed(t, drivers.Status{State: drivers.Stopped})
	instancetest.Must(t, failure(m.EnableAddon(t.Context(), "dev", ingress)))
}

func TestANodeThatIsNotMadeHasNoAddress(t *testing.T) {
	m, _ := managed(t, drivers.Status{State: drivers.Absent})
	address, err := m.Address(t.Context(), "dev", "")
	if reason, _ := fault.Explain(err); reason != fault.NotRunning {
		t.Errorf("got %q, %v", address, err)
	}
}

func TestAPreviewCountsFromARestoreThatWasCutShort(t *testing.T) {
	m, c := managed(t, drivers.Status{State: drivers.Running})
	instancetest.Must(t, c.Store.EnsureKeys("dev"))
	instancetest.Must(t, c.Store.SaveSnapshot(t.Context(), "good", c.State, []string{"dev"}, func(_, dir string) error {
		return os.WriteFile(filepath.Join(dir, "disk"), nil, 0o600)
	}))
	c.State.Spec.CPUs, c.State.Restoring = 4, "good"
	instancetest.Must(t, c.Save())
	p, err := m.Preview(t.Context(), "dev", spec.Change{CPUs: new(4)})
	if err != nil || !slices.Equal(p.Changes, []string{`finish the restore of "good"`, "cpus: 2 -> 4"}) || !slices.Equal(p.Starts, []string{"dev"}) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAdviceNamesTheDriversThatCan(t *testing.T) {
	m := &Manager{Drivers: []drivers.Named{{Name: "silent", Driver: silent{}}, {Name: "stub", Driver: instancetest.Driver{}}}}
	err := m.checkSnapshots(&instance.Cluster{Driver: silent{}})
	if _, advice := fault.Explain(err); !strings.HasSuffix(advice, "drivers: stub.") {
		t.Errorf("got %q", advice)
	}
}
