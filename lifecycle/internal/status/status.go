package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// statusTimeout keeps a hung cluster from hanging the command that asks about it.
const statusTimeout = 5 * time.Second

// Status observes a cluster. It takes no lock, so it works during any other command.
func (m *Manager) Status(ctx context.Context, name string) (Status, error) {
	c, err := m.open(name)
	if err != nil {
		return Status{}, err
	}
	return c.status(ctx)
}

// Names lists the clusters.
func (m *Manager) Names() ([]string, error) { return store.Names(m.Home) }

// List observes every cluster.
func (m *Manager) List(ctx context.Context) ([]Status, error) {
	all, err := m.All()
	statuses := make([]Status, len(all))
	for i, found := range all {
		var statusErr error
		if statuses[i], statusErr = found.Status(ctx, found.Name); statusErr != nil {
			statuses[i] = newStatus(found.Name, Damaged)
			statuses[i].Problems = []string{statusErr.Error()}
		}
		statuses[i].Home = found.Home
	}
	return statuses, err
}

// newStatus has no nil list, so that its JSON has one shape.
func newStatus(name string, state State) Status {
	return Status{
		Name: name, State: state, Problems: []string{}, ExtraConfig: []string{}, Nodes: []NodeStatus{}, Addons: []AddonStatus{},
		Ports: []string{}, Mounts: []string{}, LoadBalancers: []string{},
	}
}

func (c *cluster) status(ctx context.Context) (Status, error) {
	ports, forwardErr := c.forwarder().Ports(ctx)
	status := c.describe(ports)
	status.Forwarder = forwardErr == nil

	// Twice, for a login to a far machine.
	limited, cancel := context.WithTimeout(ctx, 2*c.slowed(statusTimeout))
	defer cancel()
	inspected, err := c.inspect(limited, c.state.Spec.Nodes)
	if err != nil {
		return status, err
	}
	stopped := 0
	for _, number := range c.state.Spec.Nodes {
		machine, observed := c.machine(number), inspected[number]
		n := NodeStatus{
			Name: machine.Name, Role: "worker", State: observed.State, Machine: c.state.Spec.Remote.Addresses[number],
			SSH: endpoint("", ports[sshRoute(machine.Name)]), SSHUser: "root", SSHKey: c.stored.ClientKey(), Components: []ComponentStatus{},
		}
		if observed.Address.IsValid() {
			n.Address = observed.Address.Addr().String()
		}
		if usesExisting(c.backend) {
			n.SSHUser, n.SSHKey = observed.SSHUser, observed.SSHKey
		}
		if c.state.Spec.IsControlPlane(number) {
			n.Role = "control-plane"
		}
		switch n.State {
		case drivers.Running:
		case drivers.Unreachable:
			status.Problems = append(status.Problems, fmt.Sprintf("node %s is %s: %v", n.Name, n.State, observed.Cause))
		default:
			stopped++
			status.Problems = append(status.Problems, fmt.Sprintf("node %s is %s", n.Name, n.State))
		}
		status.Nodes = append(status.Nodes, n)
	}
	if stopped == len(status.Nodes) {
		status.State, status.Problems = Stopped, []string{}
		if name := c.state.Restoring; name != "" {
			status.Problems = []string{fmt.Sprintf("the restore of %q has not finished; unless a drydock command is running, run 'drydock start'", name)}
		}
		return status, nil
	}

	if forwardErr != nil {
		status.Problems = append(status.Problems, forwardErr.Error())
	}
	if !c.state.Spec.NoKubernetes {
		if c.observeKubernetes(ctx, &status); status.State == Paused {
			return status, nil
		}
	}
	if c.unfinished() {
		status.Problems = append(status.Problems, "a change has not finished; unless a drydock command is running, run 'drydock start'")
	}
	if len(status.Problems) > 0 {
		status.State = Degraded
	}
	return status, nil
}

// describe fills in what follows from the spec and the open ports.
func (c *cluster) describe(ports forward.Ports) Status {
	s := c.state.Spec
	status := newStatus(c.stored.Name, Running)
	status.Home = c.Home
	status.Driver, status.CPUs, status.MemoryMiB, status.Offline = s.Driver, s.CPUs, s.MemoryMiB, s.Offline
	if usesExisting(c.backend) {
		status.CPUs, status.MemoryMiB = 0, 0
	}
	status.APIServer = endpoint("https://", ports[apiRoute])
	if !s.NoKubernetes {
		status.KubernetesVersion, status.CNI = s.KubernetesVersion, s.CNI
	}
	for _, option := range s.Options {
		status.ExtraConfig = append(status.ExtraConfig, option.String())
	}
	for _, port := range s.Ports {
		status.Ports = append(status.Ports, port.String())
	}
	for _, mount := range s.Mounts {
		status.Mounts = append(status.Mounts, mount.String())
	}
	for _, name := range spec.AddonNames() {
		wanted, enabled := s.Addon(name)
		addon := AddonStatus{Name: name, Enabled: enabled, Image: wanted.Image, URLs: []string{}}
		if enabled && name == spec.Ingress && ports[httpRoute] != 0 {
			addon.URLs = []string{endpoint("http://", c.chosen(ports, 80, httpRoute)), endpoint("https://", c.chosen(ports, 443, httpsRoute))}
		}
		status.Addons = append(status.Addons, addon)
	}
	return status
}

func endpoint(scheme string, port uint16) string {
	if port == 0 {
		return ""
	}
	return scheme + forward.Address(port)
}
