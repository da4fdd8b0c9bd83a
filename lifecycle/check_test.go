package lifecycle

import (
	"context"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/instancetest"
	"github.com/drydock/drydock/lifecycle/spec"
)

// located is a driver of existing machines, which have the addresses in the order of their nodes.
type located struct {
	instancetest.Driver
	drivers.Existing
	addresses []string
}

func (l located) Locate(_ context.Context, m drivers.Machine) (address netip.Prefix, err error) {
	err = address.UnmarshalText([]byte(l.addresses[m.Index-spec.FirstNode]))
	return address, err
}

func TestAddressesOfExistingMachinesAreJudgedBeforeAnythingChanges(t *testing.T) {
	apart := []string{"192.0.2.5/24", "198.51.100.6/24"}
	for name, c := range map[string]struct {
		addresses []string
		change    spec.Change
		refusal   string
	}{
		"one subnet":    {addresses: []string{"192.0.2.5/24", "192.0.2.6/24"}},
		"two subnets":   {addresses: apart, refusal: "dev-m02 is at 198.51.100.6, outside the control plane's subnet 192.0.2.0/24"},
		"an overlay":    {addresses: apart, change: spec.Change{CNI: new("none")}},
		"no Kubernetes": {addresses: apart, change: spec.Change{NoKubernetes: new(true)}},
		"first unknown": {addresses: []string{"", "192.0.2.6/24"}},
		"other unknown": {addresses: []string{"192.0.2.5/24", ""}},
		"wide network":  {addresses: []string{"10.0.0.5/8", "10.0.0.6/8"}},
		"among pods":    {addresses: []string{"10.0.0.5/8", "10.244.0.6/8"}, refusal: "overlaps the nodes' network 10.244.0.6/32"},
	} {
		t.Run(name, func(t *testing.T) {
			m := &Manager{
				Home: t.TempDir(), KubeconfigPath: filepath.Join(t.TempDir(), "config"),
				Drivers: []drivers.Named{{Name: "stub", Driver: located{addresses: c.addresses}}}, Progress: progress.New(io.Discard, 0),
			}
			c.change.Nodes = new(len(c.addresses))
			_, _, err := m.plan(t.Context(), "dev", c.change, "stub")
			if c.refusal == "" {
				instancetest.Must(t, err)
			} else if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
			if made, _ := os.ReadDir(m.Home); len(made) > 0 {
				t.Errorf("the home holds %v", made)
			}
		})
	}
}
