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

// farSlowdown allows for a jump host's own login.
const farSlowdown = 3

// Way leads to a machine through its sshd. The zero value is ready.
type Way struct{}

// Remote implements existing.Way.
func (Way) Remote() bool { return true }

// Check implements existing.Way. The login is checked by using it.
func (Way) Check(context.Context, drivers.Machine) error { return nil }

// Open implements existing.Way.
func (Way) Open(ctx context.Context, login drivers.Login, hostKey []byte) (entry existing.Entry, err error) {
	to, err := resolve(ctx, login)
	if err != nil {
		return entry, err
	}
	key, release, err := loadKey(ctx, to.keyFile)
	if err != nil {
		return entry, err
	}
	defer release()
	entry = existing.Entry{HostKey: hostKey, User: to.user, KeyFile: to.keyFile}
	target := sshclient.Target{
		Name: to.user + "@" + to.address(), User: to.user, Key: key, Dial: to.dial, Slowdown: farSlowdown,
		Learn: func(key ssh.PublicKey) { entry.HostKey = key.Marshal() },
	}
	if hostKey != nil {
		if target.HostKey, err = ssh.ParsePublicKey(hostKey); err != nil {
			return entry, err
		}
	}
	client, err := sshclient.Connect(ctx, target)
	if errors.Is(err, sshclient.ErrKeyRejected) {
		return entry, fault.New(fault.NodeUnreachable, "%w", err).Advise("Check --ssh-user and --ssh-key.")
	} else if err != nil {
		return entry, fmt.Errorf("log in to %s: %w", target.Name, err)
	}
	entry.Link = client
	if to.user != "root" {
		entry.Link = sudo{client}
	}
	if err := locate(ctx, client, &entry); err != nil {
		client.Close()
		return entry, fmt.Errorf("log in to %s: %w", target.Name, err)
	}
	return entry, nil
}

// locate asks for the machine's end of the connection, which a NAT or a jump host hides.
func locate(ctx context.Context, client *sshclient.Client, entry *existing.Entry) error {
	var out, stderr strings.Builder
	if err := client.Attach(ctx, drivers.Session{Line: `echo "$SSH_CONNECTION"`, Stdout: &out, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A cloud image says here which user to take instead of root.
		return fmt.Errorf("%w: %s", err, shell.Tail(out.String()+stderr.String(), 3))
	}
	// Anything more comes from the user's shell, and would be mixed into every file that is read.
	words := strings.Fields(out.String())
	if len(words) != 4 {
		return fault.New(fault.HostUnsuitable, "the user's shell prints %q", out.String()).Advise("Make it silent when it is not interactive.")
	}
	end, err := netip.ParseAddrPort(net.JoinHostPort(words[2], words[3]))
	entry.Address, entry.Port = end.Addr().Unmap(), end.Port()
	return err
}

// sudo runs every session as root.
type sudo struct{ drivers.Link }

func (s sudo) Attach(ctx context.Context, session drivers.Session) error {
	session.Line = "sudo -n " + session.Line
	return s.Link.Attach(ctx, session)
}
