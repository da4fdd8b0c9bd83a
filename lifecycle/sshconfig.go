package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/daemon"
	"github.com/drydock/drydock/lifecycle/spec"
)

// SSHConfig returns an ssh_config with a host for each node of a running cluster.
func (m *Manager) SSHConfig(ctx context.Context, name string) (string, error) {
	c, err := m.open(name)
	if err != nil {
		return "", err
	}
	if c.UsesExistingMachines() {
		return "", fault.New(fault.BadInput, "the %s driver has no ssh-config, since it uses existing machines", c.State.Spec.Driver).
			Advise("Log in as you always do, or with 'drydock ssh'.")
	}
	ports, err := c.Daemon().Ports(ctx)
	if err != nil {
		return "", c.NotRunning(spec.FirstNode)
	}
	var config, known []byte
	for _, number := range c.State.Spec.Nodes {
		node := c.Machine(number).Name
		keys, err := c.Store.Keys(node)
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
`, node, ports[daemon.SSHRoute(node)], sshPath(c.Store.ClientKey()), sshPath(c.Store.KnownHosts()))
	}
	return string(config), atomicfile.Write(c.Store.KnownHosts(), known, 0o600)
}

// sshPath quotes for ssh_config, in which a percent sign begins a token.
func sshPath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(path) + `"`
}
