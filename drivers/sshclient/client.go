// Package sshclient is how drydock reaches every node. It reads no ssh_config,
// agent or known_hosts, and trusts only the host key that it is given.
package sshclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/fault"
)

// Target is a node's sshd and the keys for it.
type Target struct {
	Name    string
	Dial    func(ctx context.Context) (net.Conn, error)
	Key     ssh.Signer
	HostKey ssh.PublicKey
}

// Client is a connection to one node, as root. It is safe for concurrent use.
type Client struct {
	name  string
	conn  *ssh.Client
	files func() (*sftp.Client, error)
}

const (
	handshakeTimeout = 10 * time.Second
	// silenceLimit ends every call on a node that froze or lost power.
	silenceLimit = time.Minute
)

// Connect makes one attempt to log in.
func Connect(ctx context.Context, target Target) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	raw, err := target.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn, channels, requests, err := ssh.NewClientConn(raw, target.Name, &ssh.ClientConfig{
		User:              "root",
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(target.Key)},
		HostKeyAlgorithms: []string{target.HostKey.Type()},
		HostKeyCallback:   target.checkHostKey,
	})
	if err != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	c := &Client{name: target.Name, conn: ssh.NewClient(conn, channels, requests)}
	c.files = sync.OnceValues(func() (*sftp.Client, error) { return sftp.NewClient(c.conn) })
	go c.closeWhenSilent()
	return c, nil
}

func (t Target) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	if bytes.Equal(key.Marshal(), t.HostKey.Marshal()) {
		return nil
	}
	return fault.New(fault.NodeUnreachable, "%s presents the host key %s instead of %s",
		t.Name, ssh.FingerprintSHA256(key), ssh.FingerprintSHA256(t.HostKey)).
		Advise("Run 'drydock stop' and 'drydock start': a node is given its key at every boot.")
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

// Close ends the connection and everything that runs over it.
func (c *Client) Close() { _ = c.conn.Close() }

// DialContext connects from the node to a "tcp" or "unix" address.
func (c *Client) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.conn.DialContext(ctx, network, address)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return nil, fmt.Errorf("%s on %s: %s", address, c.name, refusal.Message)
	}
	return conn, err
}
