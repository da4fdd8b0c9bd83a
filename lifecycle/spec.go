package lifecycle

import (
	"github.com/drydock/drydock/lifecycle/spec"
)

// Spec returns what was asked of a cluster, without what does not apply to its driver.
func (m *Manager) Spec(name string) (spec.Spec, error) {
	c, err := m.open(name)
	if err != nil {
		return spec.Spec{}, err
	}
	if usesExisting(c.backend) {
		c.state.Spec.CPUs, c.state.Spec.MemoryMiB = 0, 0
	}
	return c.state.Spec, nil
}

// NodeNames lists the cluster's nodes without asking the driver.
func (m *Manager) NodeNames(name string) (names []string, err error) {
	s, err := m.Spec(name)
	for _, number := range s.Nodes {
		names = append(names, spec.NodeName(name, number))
	}
	return names, err
}
