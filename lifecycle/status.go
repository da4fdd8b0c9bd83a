package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// State sums up a cluster.
type State string

// The states of a cluster.
const (
	Running  State = "Running"
	Degraded State = "Degraded"
	Stopped  State = "Stopped"
	// Damaged appears in a list, for a cluster whose state cannot be read.
	Damaged State = "Damaged"
)

// Status is a cluster as observed, beside what was asked of it.
type Status struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Problems says why the cluster is Degraded or Damaged.
	Problems          []string `json:"problems"`
	Driver            string   `json:"driver"`
	KubernetesVersion string   `json:"kubernetesVersion"`
	CNI               spec.CNI `json:"cni"`
	CPUs              int      `json:"cpus"`
	MemoryMiB         int      `json:"memoryMiB"`
	Offline           bool     `json:"offline"`
	ExtraConfig       []string `json:"extraConfig"`
	// Forwarder says whether the process that serves the loopback ports runs.
	// The addresses below are empty unless it does.
	Forwarder bool          `json:"forwarder"`
	APIServer string        `json:"apiServer"`
	Nodes     []NodeStatus  `json:"nodes"`
	Addons    []AddonStatus `json:"addons"`
}

// NodeStatus is one node as observed.
type NodeStatus struct {
	Name    string        `json:"name"`
	Role    string        `json:"role"`
	State   drivers.State `json:"state"`
	Ready   bool          `json:"ready"`
	Address string        `json:"address"`
	SSH     string        `json:"ssh"`
	// Machine is the address that the user gave for the node, if any.
	Machine string `json:"machine"`
	SSHUser string `json:"sshUser"`
	SSHKey  string `json:"sshKey"`
}

// AddonStatus says whether an addon is enabled, and where it serves.
type AddonStatus struct {
	Name    string   `json:"name"`
	Enabled bool     `json:"enabled"`
	Image   string   `json:"image"`
	URLs    []string `json:"urls"`
}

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
	names, err := m.Names()
	statuses := make([]Status, len(names))
	for i, name := range names {
		var statusErr error
		if statuses[i], statusErr = m.Status(ctx, name); statusErr != nil {
			statuses[i] = newStatus(name, Damaged)
			statuses[i].Problems = []string{statusErr.Error()}
		}
	}
	return statuses, err
}

// newStatus has no nil list, so that its JSON has one shape.
func newStatus(name string, state State) Status {
	return Status{Name: name, State: state, Problems: []string{}, ExtraConfig: []string{}, Nodes: []NodeStatus{}, Addons: []AddonStatus{}}
}

func (c *cluster) status(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, c.slowed(statusTimeout))
	defer cancel()
	ports, forwardErr := c.forwarder().Ports(ctx)
	status := c.describe(ports)
	status.Forwarder = forwardErr == nil

	stopped := 0
	for _, number := range c.state.Spec.Nodes {
		machine := c.machine(number)
		observed, err := c.backend.Inspect(ctx, machine)
		if err != nil {
			return status, err
		}
		n := NodeStatus{
			Name: machine.Name, Role: "worker", State: observed.State, Machine: c.state.Spec.Remote.Addresses[number],
			SSH: endpoint("", ports[sshRoute(machine.Name)]), SSHUser: "root", SSHKey: c.stored.ClientKey(),
		}
		if observed.Address.IsValid() {
			n.Address = observed.Address.Addr().String()
		}
		if isBrought(c.backend) {
			n.SSHUser, n.SSHKey = observed.SSHUser, observed.SSHKey
		}
		if number == spec.ControlPlane {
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
		return status, nil
	}

	if forwardErr != nil {
		status.Problems = append(status.Problems, forwardErr.Error())
	} else if !c.state.Spec.NoKubernetes {
		status.Problems = append(status.Problems, c.observeKubernetes(ctx, status.Nodes)...)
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
	status.Driver, status.CPUs, status.MemoryMiB, status.Offline = s.Driver, s.CPUs, s.MemoryMiB, s.Offline
	if isBrought(c.backend) {
		status.CPUs, status.MemoryMiB = 0, 0
	}
	status.APIServer = endpoint("https://", ports[apiRoute])
	if !s.NoKubernetes {
		status.KubernetesVersion, status.CNI = s.KubernetesVersion, s.CNI
	}
	for _, option := range s.Options {
		status.ExtraConfig = append(status.ExtraConfig, option.String())
	}
	for _, name := range spec.AddonNames() {
		wanted, enabled := s.Addon(name)
		addon := AddonStatus{Name: name, Enabled: enabled, Image: wanted.Image, URLs: []string{}}
		if enabled && name == spec.Ingress && ports[httpRoute] != 0 {
			addon.URLs = []string{endpoint("http://", ports[httpRoute]), endpoint("https://", ports[httpsRoute])}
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

// observeKubernetes marks the nodes that are Ready and returns what is wrong.
func (c *cluster) observeKubernetes(ctx context.Context, nodes []NodeStatus) (problems []string) {
	objects, err := c.listNodes(ctx)
	if err != nil {
		return []string{"the API server does not answer: " + err.Error()}
	}
	for i := range nodes {
		if nodes[i].State != drivers.Running {
			continue
		}
		if err := c.checkNode(ctx, c.machine(c.state.Spec.Nodes[i]), objects); err != nil {
			problems = append(problems, fmt.Sprintf("node %s is not Ready: %v", nodes[i].Name, err))
		} else {
			nodes[i].Ready = true
		}
	}
	return problems
}

func (c *cluster) listNodes(ctx context.Context) ([]corev1.Node, error) {
	config, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var list corev1.NodeList
	// client-go would retry a refused connection for ten seconds.
	err = api.CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Do(ctx).Into(&list)
	return list.Items, err
}

func (c *cluster) checkNode(ctx context.Context, machine drivers.Machine, objects []corev1.Node) error {
	i := slices.IndexFunc(objects, func(n corev1.Node) bool { return n.Name == machine.Name })
	if i < 0 {
		return errors.New("it has not registered")
	}
	if condition := diagnose.Ready(&objects[i]); condition.Status != corev1.ConditionTrue {
		return errors.New(condition.Message)
	}
	// The API goes on calling a node Ready for most of a minute after its kubelet has died.
	conn, err := c.backend.Dial(ctx, machine, uint16(objects[i].Status.DaemonEndpoints.KubeletEndpoint.Port))
	if err != nil {
		return fmt.Errorf("its kubelet does not answer: %w", err)
	}
	return conn.Close()
}
