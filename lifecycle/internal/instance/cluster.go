package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// cluster is a stored cluster with its driver.
type cluster struct {
	*Manager
	stored  store.Cluster
	state   store.State
	backend drivers.Driver
	traits  drivers.Traits
}

func (c *cluster) findDriver() (err error) {
	if c.backend, err = c.Driver(c.state.Spec.Driver); err == nil {
		c.traits = c.traitsOf(c.backend)
	}
	return err
}

// waitTimeout bounds each wait of a command, before the driver's slowdown.
const waitTimeout = 3 * time.Minute

// slowed returns a time for the bare host as it is on this cluster's machines.
func (c *cluster) slowed(d time.Duration) time.Duration { return d * time.Duration(c.traits.Slowdown) }

// pause stretches the time between two polls for emulated nodes, where there is less to see and each look costs more.
func (c *cluster) pause(d time.Duration) time.Duration {
	if c.traits.Emulated {
		return 144 * d
	}
	return d
}

func (c *cluster) waiter() wait.Waiter { return c.waiterFor(waitTimeout) }

func (c *cluster) waiterFor(limit time.Duration) wait.Waiter {
	return wait.Waiter{
		Timeout: cmp.Or(c.WaitTimeout, c.slowed(limit)), Interval: c.pause(25 * time.Millisecond),
		Explain: func(what string, reason error) { c.Progress.Note("waiting for %s: %v", what, reason) },
	}
}

func (c *cluster) save() error { return c.stored.Save(c.state) }

func (c *cluster) machine(number int) drivers.Machine {
	s := c.state.Spec
	return drivers.Machine{
		Dir: c.stored.DriverDir(s.Driver), Name: spec.NodeName(c.stored.Name, number), Index: number, ControlPlane: s.IsControlPlane(number),
		CPUs: s.CPUs, MemoryMiB: s.MemoryMiB, DiskMiB: s.DiskMiB, Offline: s.Offline, Login: s.Remote.Login(number),
	}
}

// number finds a node by its name or by a suffix such as "m02". No name means the first.
func (c *cluster) number(name string) (int, error) {
	var names []string
	for _, number := range c.state.Spec.Nodes {
		full := c.machine(number).Name
		if name == "" || full == name || full == c.stored.Name+"-"+name {
			return number, nil
		}
		names = append(names, full)
	}
	return 0, fault.New(fault.BadInput, "the cluster %q has no node %q", c.stored.Name, name).
		Advise("Choose from: %s.", strings.Join(names, ", "))
}

// restConfig reaches the API as the user does, through the loopback port.
func (c *cluster) restConfig() (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(c.stored.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	return c.tuned(config), nil
}

// reachAPI returns a client of the first of the control planes that answers. It needs no forwarder.
func (c *cluster) reachAPI(ctx context.Context, planes []int) (*rest.Config, kubernetes.Interface, error) {
	failure := errors.New("no control plane runs")
	for _, number := range planes {
		config, err := c.restConfig()
		if err != nil {
			return nil, nil, err
		}
		machine := c.machine(number)
		config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return c.backend.Dial(ctx, machine, kubeadm.APIPort)
		}
		api, err := kubernetes.NewForConfig(config)
		if err != nil {
			return nil, nil, err
		}
		limited, cancel := context.WithTimeout(ctx, c.slowed(statusTimeout))
		_, failure = listNodesOnce(limited, api)
		cancel()
		if failure == nil {
			return config, api, nil
		}
	}
	return nil, nil, failure
}

// controlPlanesAmong keeps the order of the numbers.
func (c *cluster) controlPlanesAmong(numbers []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return !c.state.Spec.IsControlPlane(number) })
}

func (c *cluster) tuned(config *rest.Config) *rest.Config {
	// Above the 30 s that a webhook may take, so that the API gets to name it.
	config.Timeout = max(c.slowed(10*time.Second), 35*time.Second)
	apiclient.Direct(config, c.slowed(10*time.Second))
	return config
}

// each runs fn on all items at once. The first failure cancels the rest.
func each[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return fn(ctx, item) })
	}
	return group.Wait()
}
