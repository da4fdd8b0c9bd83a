package vm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
)

const (
	sshPort = 22
	// connectTimeout is ample on one host, and is spent in full on a stale lease.
	connectTimeout = 2 * time.Second
)

// tunnel is the driver's own connection to a guest. The host has no route to
// the private network, so it carries every other port.
type tunnel struct {
	mu sync.Mutex
	// key tells the boot in which the connection was made.
	key     string
	address netip.AddrPort
	client  *sshclient.Client
}

// Dial implements drivers.Driver.
func (d *Driver) Dial(ctx context.Context, m drivers.Machine, port uint16) (net.Conn, error) {
	guest := guestOf(m)
	if record, err := readBoot(guest); err == nil && record.SSHPort != 0 && port == sshPort {
		return dialTCP(ctx, record.hardware(guest).SSH)
	}
	client, address, err := d.tunnel(ctx, guest)
	if err != nil {
		return nil, err
	}
	if port == sshPort {
		return dialTCP(ctx, address)
	}
	return client.DialContext(ctx, "tcp", netip.AddrPortFrom(guest.Cluster.address(m.Index).Addr(), port).String())
}

func dialTCP(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", address.String())
}

// tunnel returns the connection, and the address at which the guest proved to be itself.
func (d *Driver) tunnel(ctx context.Context, guest Guest) (*sshclient.Client, netip.AddrPort, error) {
	record, err := readBoot(guest)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	stored, _ := d.tunnels.LoadOrStore(guest.Dir, &tunnel{})
	t := stored.(*tunnel)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.client != nil && (t.key != record.Key || t.client.Closed()) {
		t.client.Close()
		t.client = nil
	}
	if t.client == nil {
		t.key = record.Key
		t.client, t.address, err = d.logIn(ctx, guest, record)
	}
	return t.client, t.address, err
}

func (d *Driver) logIn(ctx context.Context, guest Guest, record bootRecord) (*sshclient.Client, netip.AddrPort, error) {
	key, keyErr := ssh.ParsePrivateKey([]byte(record.Key))
	hostKey, hostErr := ssh.ParsePublicKey(record.HostKey)
	candidates, findErr := d.candidates(guest, record.hardware(guest))
	failures := []error{keyErr, hostErr, findErr}
	if keyErr != nil || hostErr != nil {
		candidates = nil
	}
	for _, address := range candidates {
		client, err := sshclient.Connect(ctx, sshclient.Target{
			Name: guest.Name, Key: key, HostKey: hostKey, Slowdown: d.Traits().Slowdown,
			Dial: func(ctx context.Context) (net.Conn, error) { return dialTCP(ctx, address) },
		})
		if err == nil || errors.Is(err, sshclient.ErrKeyRejected) {
			return client, address, err
		}
		// As text: another's key at a stale address does not make the wait hopeless.
		failures = append(failures, fmt.Errorf("at %s: %s", address, err.Error()))
	}
	return nil, netip.AddrPort{}, errors.Join(failures...)
}

// candidates returns where the guest's sshd may be, or why that is not known.
func (d *Driver) candidates(guest Guest, hardware Hardware) ([]netip.AddrPort, error) {
	leaser, direct := d.backend.(Leaser)
	if !direct {
		return []netip.AddrPort{hardware.SSH}, nil
	}
	leases, err := leaser.Leases(hardware)
	var candidates []netip.AddrPort
	for _, address := range append(announced(guest), leases...) {
		if candidate := netip.AddrPortFrom(address, sshPort); !slices.Contains(candidates, candidate) {
			candidates = append(candidates, candidate)
		}
	}
	if candidates == nil {
		return nil, errors.Join(fmt.Errorf("%s has no lease for %s, and has printed no address on its console", guest.Name, hardware.Uplink), err)
	}
	return candidates, nil
}
