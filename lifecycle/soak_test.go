package lifecycle_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/soakmodel"
	"github.com/drydock/drydock/lifecycle"
	"github.com/drydock/drydock/lifecycle/spec"
)

const soaked = "dev"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "forward" {
		if err := manager(os.Args[2], &memory{}).ServeDaemon(context.Background(), soaked); err != nil {
			fmt.Println(err)
		}
		return
	}
	m.Run()
}

func manager(home string, driver *memory) *lifecycle.Manager {
	self, _ := os.Executable()
	return &lifecycle.Manager{
		Home: home, Drivers: []drivers.Named{{Name: "memory", Driver: driver}}, Progress: progress.New(io.Discard, 0),
		DaemonCommand: func(string) []string { return []string{self, "forward", home} },
	}
}

// TestSoak runs the real manager, store and forwarder. Its nodes have no Kubernetes, and so no options.
func TestSoak(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "kubeconfig"))
	for seed := int64(1); seed <= 5; seed++ {
		steps := soakmodel.Draw(seed, 40, []tool.Feature{tool.NodeCommands, tool.PowerCut})
		replay := func(steps []soakmodel.Step) (int, error) {
			driver := &memory{machines: map[string]*memoryMachine{}, tick: func() {}}
			w := memoryWorld{manager: manager(t.TempDir(), driver), driver: driver}
			defer func() {
				if _, err := w.manager.Delete(t.Context(), soaked); err != nil || len(driver.machines) > 0 {
					t.Errorf("delete left %d machines: %v", len(driver.machines), err)
				}
			}()
			return soakmodel.Run(t.Context(), w, steps, func(int) {})
		}
		if taken, err := replay(steps); err != nil {
			t.Fatalf("seed %d, step %d: %v\nIt shrinks to %q", seed, taken, err, soakmodel.Shrink(steps[:taken], 30, func(steps []soakmodel.Step) int {
				if taken, err := replay(steps); err != nil {
					return taken
				}
				return 0
			}))
		}
	}
}

type memoryWorld struct {
	soakmodel.World
	manager *lifecycle.Manager
	driver  *memory
}

func only(_ lifecycle.Status, err error) error { return err }

func (w memoryWorld) Start(ctx context.Context, _ tool.StartOptions) error {
	return only(w.manager.Start(ctx, soaked, spec.Change{Driver: new("memory"), NoKubernetes: new(true)}))
}
func (w memoryWorld) Stop(ctx context.Context) error { return w.manager.Stop(ctx, soaked) }
func (w memoryWorld) AddNode(ctx context.Context) error {
	return only(w.manager.AddNode(ctx, soaked, "", false))
}

func (w memoryWorld) DeleteNode(ctx context.Context, node string) error {
	return only(w.manager.DeleteNode(ctx, soaked, node, false))
}

func (w memoryWorld) Status(ctx context.Context) (tool.Status, error) {
	said, err := w.manager.Status(ctx, soaked)
	status := tool.Status{State: tool.State(said.State)}
	for _, n := range said.Nodes {
		status.Nodes = append(status.Nodes, tool.Node{Name: n.Name})
	}
	return status, err
}

// Interrupt counts the driver's changes in place of lines.
func (w memoryWorld) Interrupt(ctx context.Context, kill soakmodel.Kill, command func(context.Context) error) (bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	left := kill.Lines % 6
	w.driver.tick = func() {
		if left--; left < 0 {
			cancel()
		}
	}
	defer func() { w.driver.tick = func() {} }()
	if err := command(ctx); ctx.Err() == nil {
		return false, err
	}
	return true, nil
}

func (w memoryWorld) CutPower(_ context.Context, node string) error {
	w.driver.machines[node].dying = true
	return nil
}

func (w memoryWorld) Damage(pick int, harm filedamage.Harm) error {
	paths, err := filedamage.StateFiles(w.manager.Home)
	if err == nil {
		_, err = filedamage.Damage(paths[pick%len(paths)], harm)
	}
	return err
}

// Observe asks the driver, so that it sees a machine that the manager has lost track of.
func (w memoryWorld) Observe(context.Context) (soakmodel.Seen, error) {
	seen := soakmodel.Seen{Nodes: map[string]string{}}
	for name, machine := range w.driver.machines {
		seen.Nodes[name] = fmt.Sprintf("%+v", *machine)
	}
	return seen, nil
}
