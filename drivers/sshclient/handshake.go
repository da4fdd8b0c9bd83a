package sshclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/fault"
)

const (
	handshakeTimeout = 10 * time.Second
	// greetingTimeout is for the first byte, and hardly grows with a slow node: a NAT accepts
	// connections for a guest that is still booting, and retries them at long intervals.
	greetingTimeout = 5 * time.Second

	restartAdvice = "Run 'drydock stop' and 'drydock start': a node is given its keys at every boot."
)

// ErrKeyRejected comes from the right node, which does not know the client's key.
var ErrKeyRejected = errors.New("the key was rejected")

// logIn returns a connection, or says whether it was refused, timed out or met a wrong key.
func (t Target) logIn(ctx context.Context) (*ssh.Client, error) {
	slowdown := max(t.Slowdown, 1)
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout*time.Duration(slowdown))
	defer cancel()
	raw, err := t.Dial(ctx)
	if err != nil {
		return nil, err
	}
	silence := time.AfterFunc(greetingTimeout*time.Duration(min(slowdown, 3)), cancel)
	defer silence.Stop()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()

	watched := &greeted{Conn: raw, silence: silence}
	conn, channels, requests, err := ssh.NewClientConn(watched, t.Name, &ssh.ClientConfig{
		User:              "root",
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(t.Key)},
		HostKeyAlgorithms: []string{t.HostKey.Type()},
		HostKeyCallback:   t.checkHostKey,
	})
	switch _, known := errors.AsType[*fault.Error](err); {
	case err == nil:
		return ssh.NewClient(conn, channels, requests), nil
	case known:
		return nil, err
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the connection to %s timed out", t.Name)
	case !watched.heard.Load():
		// This is how a NAT passes on the guest's refusal.
		return nil, fmt.Errorf("the connection to %s was refused: it closed before sshd said a word", t.Name)
	case strings.Contains(err.Error(), "unable to authenticate"): // The library has no type for it.
		return nil, fault.New(fault.NodeUnreachable, "%s: %w (%s)", t.Name, ErrKeyRejected, ssh.FingerprintSHA256(t.Key.PublicKey())).Advise(restartAdvice)
	}
	return nil, err
}

func (t Target) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	if bytes.Equal(key.Marshal(), t.HostKey.Marshal()) {
		return nil
	}
	return fault.New(fault.NodeUnreachable, "%s presents the wrong host key: %s instead of %s",
		t.Name, ssh.FingerprintSHA256(key), ssh.FingerprintSHA256(t.HostKey)).Advise(restartAdvice)
}

// greeted stops a timer at the first byte that it reads.
type greeted struct {
	net.Conn
	silence *time.Timer
	heard   atomic.Bool
}

func (g *greeted) Read(buffer []byte) (int, error) {
	n, err := g.Conn.Read(buffer)
	if n > 0 && !g.heard.Swap(true) {
		g.silence.Stop()
	}
	return n, err
}
