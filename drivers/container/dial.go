package container

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
)

// Dial implements drivers.Driver. With Docker Desktop the host has no route to
// a container, so SSH is published on the loopback and carries every other port.
func (d *Driver) Dial(ctx context.Context, m drivers.Machine, port uint16) (net.Conn, error) {
	if port == drivers.SSHPort {
		return d.dialSSH(ctx, m)
	}
	boot, err := readBoot(m)
	if err != nil {
		return nil, err
	}
	client, err := d.tunnels.Get(m.NodeDir(), boot.Key, func() (*sshclient.Client, error) {
		target, err := boot.Target(m.Name)
		if err != nil {
			return nil, err
		}
		target.Dial = func(ctx context.Context) (net.Conn, error) { return d.dialSSH(ctx, m) }
		return sshclient.Connect(ctx, target)
	})
	if err != nil {
		return nil, err
	}
	return client.DialContext(ctx, "tcp", netip.AddrPortFrom(clusterOf(m).address(m).Addr(), port).String())
}

// dialSSH looks up the published port each time, because the engine picks a new one whenever it restarts
// the container.
func (d *Driver) dialSSH(ctx context.Context, m drivers.Machine) (net.Conn, error) {
	found, err := d.find(ctx, m)
	if err != nil {
		return nil, err
	}
	if found == nil || !found.running() || len(found.NetworkSettings.Ports["22/tcp"]) == 0 {
		return nil, fmt.Errorf("the container of %s is not running", m.Name)
	}
	return new(net.Dialer).DialContext(ctx, "tcp4", "127.0.0.1:"+found.NetworkSettings.Ports["22/tcp"][0].HostPort)
}
