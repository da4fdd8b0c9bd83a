// Package sshclient is how drydock reaches every node. It reads no ssh_config,
// agent or known_hosts, and trusts only the host key that it is given.
package sshclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
)

// Target is a node's sshd and the keys for it.
type Target struct {
	Name string
	Dial func(ctx context.Context) (net.Conn, error)
	Key  ssh.Signer
	// User is root if it is empty.
	User string
	// HostKey is the key that the node must present. If it is nil, any key is accepted and passed to
	// OnFirstHostKey, which must then be set.
	HostKey        ssh.PublicKey
	OnFirstHostKey func(ssh.PublicKey)
	// Slowdown, if set, multiplies the time that logging in may take.
	Slowdown int
}

// Client is a connection to one node. It is safe for concurrent use.
type Client struct {
	name   string
	conn   *ssh.Client
	files  func() (*sftp.Client, error)
	closed atomic.Bool
}

var _ drivers.Conn = (*Client)(nil)

// silenceLimit is how long a node may ignore keepalives before the connection is closed. This ends calls
// to a node that has frozen or lost power.
const silenceLimit = time.Minute

// Connect makes one attempt to log in.
func Connect(ctx context.Context, target Target) (*Client, error) {
	conn, err := target.logIn(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	c := &Client{name: target.Name, conn: conn}
	c.files = sync.OnceValues(func() (*sftp.Client, error) { return sftp.NewClient(c.conn) })
	go c.closeWhenSilent()
	go func() { _ = conn.Wait(); c.Close() }()
	return c, nil
}

func (c *Client) closeWhenSilent() {
	watchdog := time.AfterFunc(silenceLimit, c.Close)
	defer watchdog.Stop()
	for {
		time.Sleep(silenceLimit / 6)
		if _, _, err := c.conn.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			return
		}
		watchdog.Reset(silenceLimit)
	}
}

// Close implements drivers.Link.
func (c *Client) Close() {
	c.closed.Store(true)
	_ = c.conn.Close()
}

// Closed implements drivers.Link.
func (c *Client) Closed() bool { return c.closed.Load() }

// RemoteAddr returns the address at which the node presented the right host key.
func (c *Client) RemoteAddr() net.Addr { return c.conn.RemoteAddr() }

// Listen implements drivers.Link.
func (c *Client) Listen(ctx context.Context, address string) (net.Listener, error) {
	// The request cannot be cancelled, so a cancel closes the connection.
	defer context.AfterFunc(ctx, c.Close)()
	return c.conn.Listen("tcp", address)
}

// DialContext implements drivers.Link.
func (c *Client) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.conn.DialContext(ctx, network, address)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return nil, fmt.Errorf("%s on %s: %s", address, c.name, refusal.Message)
	}
	return conn, err
}
