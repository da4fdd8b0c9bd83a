// Package ssh makes nodes of machines that the user can log in to. It reads no
// ssh_config but one that the user names, and no known_hosts.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/existing"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// remoteSlowdown multiplies the login timeout, to allow for logging in to a jump host first.
const remoteSlowdown = 3

// Transport reaches a machine through its sshd. The zero value is ready to use.
type Transport struct{}

// Remote implements existing.Transport.
func (Transport) Remote() bool { return true }

// Check implements existing.Transport. The login is checked by using it.
func (Transport) Check(context.Context, drivers.Machine) error { return nil }

// Open implements existing.Transport.
func (Transport) Open(ctx context.Context, login drivers.Login, hostKey []byte) (connection existing.Connection, err error) {
	to, err := resolve(ctx, login)
	if err != nil {
		return connection, err
	}
	key, release, err := loadKey(ctx, to.keyFile)
	if err != nil {
		return connection, err
	}
	defer release()
	connection = existing.Connection{HostKey: hostKey, User: to.user, KeyFile: to.keyFile}
	target := sshclient.Target{
		Name: to.user + "@" + to.address(), User: to.user, Key: key, Dial: to.dial, Slowdown: remoteSlowdown,
		OnFirstHostKey: func(key ssh.PublicKey) { connection.HostKey = key.Marshal() },
	}
	if hostKey != nil {
		if target.HostKey, err = ssh.ParsePublicKey(hostKey); err != nil {
			return connection, err
		}
	}
	client, err := sshclient.Connect(ctx, target)
	if errors.Is(err, sshclient.ErrKeyRejected) {
		return connection, fault.New(fault.NodeUnreachable, "%w", err).Advise("Check --ssh-user and --ssh-key.")
	} else if err != nil {
		return connection, fmt.Errorf("log in to %s: %w", target.Name, err)
	}
	connection.Link = client
	if to.user != "root" {
		connection.Link = sudo{client}
	}
	if err := readServerAddress(ctx, client, &connection); err != nil {
		client.Close()
		return connection, fmt.Errorf("log in to %s: %w", target.Name, err)
	}
	return connection, nil
}

// readServerAddress asks the machine for its own address and port in this connection, which a NAT or a
// jump host hides from the client.
func readServerAddress(ctx context.Context, client *sshclient.Client, connection *existing.Connection) error {
	var out, stderr strings.Builder
	if err := client.Attach(ctx, drivers.Session{Line: `echo "$SSH_CONNECTION"`, Stdout: &out, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// The output is included because cloud images use it to say which user to log in as instead of root.
		return fmt.Errorf("%w: %s", err, shell.Tail(out.String()+stderr.String(), 3))
	}
	// SSH_CONNECTION has four fields. Any other output comes from the user's shell, and would corrupt
	// every file that is read.
	words := strings.Fields(out.String())
	if len(words) != 4 {
		return fault.New(fault.HostUnsuitable, "the user's shell prints %q", out.String()).Advise("Make it silent when it is not interactive.")
	}
	end, err := netip.ParseAddrPort(net.JoinHostPort(words[2], words[3]))
	connection.Address, connection.Port = end.Addr().Unmap(), end.Port()
	return err
}

// sudo runs every session as root.
type sudo struct{ drivers.Link }

func (s sudo) Attach(ctx context.Context, session drivers.Session) error {
	session.Line = "sudo -n " + session.Line
	return s.Link.Attach(ctx, session)
}
