package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/spec"
)

// SSHConfig returns an ssh_config with a host for each node of a running cluster.
func (m *Manager) SSHConfig(ctx context.Context, name string) (string, error) {
	c, err := m.open(name)
	if err != nil {
		return "", err
	}
	if usesExisting(c.backend) {
		return "", fault.New(fault.BadInput, "the %s driver has no ssh-config, since its machines are yours", c.state.Spec.Driver).
			Advise("Log in as you always do, or with 'drydock ssh'.")
	}
	ports, err := c.forwarder().Ports(ctx)
	if err != nil {
		return "", c.notRunning(spec.FirstNode)
	}
	var config, known []byte
	for _, number := range c.state.Spec.Nodes {
		node := c.machine(number).Name
		keys, err := c.stored.Keys(node)
		if err != nil {
			return "", err
		}
		known = fmt.Appendln(known, knownhosts.Line([]string{node}, keys.Host.PublicKey()))
		config = fmt.Appendf(config, `Host %[1]s
  HostName 127.0.0.1
  Port %[2]d
  User root
  IdentityFile %[3]s
  IdentitiesOnly yes
  HostKeyAlias %[1]s
  UserKnownHostsFile %[4]s
  StrictHostKeyChecking yes
  ProxyJump none
`, node, ports[sshRoute(node)], sshPath(c.stored.ClientKey()), sshPath(c.stored.KnownHosts()))
	}
	return string(config), atomicfile.Write(c.stored.KnownHosts(), known, 0o600)
}

// sshPath quotes for ssh_config, in which a percent sign begins a token.
func sshPath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(path) + `"`
}
