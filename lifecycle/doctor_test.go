package lifecycle

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/instancetest"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// silent is a driver whose machines run and never answer.
type silent struct {
	drivers.Driver
	lack            error
	caveat, console string
}

func (s silent) Traits() drivers.Traits {
	return drivers.Traits{Image: imageform.Disk, Slowdown: 1, Caveat: s.caveat}
}
func (s silent) Check(context.Context, drivers.Machine) error             { return s.lack }
func (s silent) Console(context.Context, drivers.Machine) (string, error) { return s.console, nil }

func (silent) Start(context.Context, drivers.Machine, drivers.Boot) error { return nil }
func (silent) Inspect(context.Context, drivers.Machine) (drivers.Status, error) {
	return drivers.Status{State: drivers.Running}, nil
}

func (silent) Dial(context.Context, drivers.Machine, uint16) (net.Conn, error) {
	return nil, errors.New("connection refused")
}

func TestBestDriver(t *testing.T) {
	broken, slow, good := drivers.Named{Name: "broken", Driver: silent{lack: errors.New("needs root")}}, drivers.Named{Name: "slow", Driver: silent{caveat: "emulated"}}, drivers.Named{Name: "good", Driver: silent{}}
	for want, list := range map[string][]drivers.Named{"good": {broken, slow, good}, "slow": {broken, slow}, "": {broken}} {
		m := Manager{Drivers: list}
		best, bestErr := m.BestDriver(t.Context(), spec.Default("", ""))
		verdicts, err := m.Doctor(t.Context(), spec.Change{})
		if best != want || verdicts.Best() != want || err != nil {
			t.Errorf("start takes %q and doctor names %q (%v), want %q", best, verdicts.Best(), err, want)
		}
		if want == "" && (bestErr == nil || !strings.Contains(bestErr.Error(), "broken: needs root")) {
			t.Errorf("the reason is lost: %v", bestErr)
		}
	}
}

func TestTheUsersSlowdownReplacesAnyDrivers(t *testing.T) {
	m := &Manager{Drivers: []drivers.Named{{Name: "silent", Driver: silent{}}}, Slowdown: 7}
	c, openErr := m.instance(store.Cluster{}, store.State{Spec: spec.Default("silent", "")})
	verdicts, err := m.Doctor(t.Context(), spec.Change{})
	if err := errors.Join(err, openErr); err != nil || verdicts[0].Slowdown != 7 || c.Scaled(time.Second) != 7*time.Second {
		t.Errorf("doctor gives %+v and a cluster %+v: %v", verdicts, c.Traits, err)
	}
}

func TestSilentGuestFailsWithReasonAndConsole(t *testing.T) {
	stack := strings.Repeat("a frame\n", 100)
	for console, want := range map[string][]string{
		stack + "udhcpc: broadcasting discover\n":             {"connection refused", "udhcpc: broadcasting discover"},
		"no disk\nKernel panic - not syncing: init\n" + stack: {"has panicked", "no disk"},
		"": {"connection refused", "console is empty"},
	} {
		stored, err := store.Open(t.TempDir(), "dev")
		if err := errors.Join(err, stored.EnsureKeys("dev")); err != nil {
			t.Fatal(err)
		}
		m := &Manager{Drivers: []drivers.Named{{Name: "silent", Driver: silent{console: console}}}, WaitTimeout: 50 * time.Millisecond, Progress: progress.New(io.Discard, 0)}
		c, err := m.instance(stored, store.State{Spec: spec.Default("silent", "")})
		instancetest.Must(t, err)
		_, err = c.Boot(t.Context(), spec.FirstNode, imageform.Image{})
		if reason, _ := fault.Explain(err); reason != fault.NodeUnreachable || !strings.Contains(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s: %v, want %q", reason, err, want)
		}
	}
}
