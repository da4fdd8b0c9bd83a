package sshclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

const (
	handshakeTimeout = 10 * time.Second
	// greetingTimeout limits the wait for the first byte, and is at most tripled for a slow node. A NAT
	// accepts connections for a guest that is still booting and retries them only at long intervals, so
	// reconnecting is faster.
	greetingTimeout = 5 * time.Second

	restartAdvice = "Run 'drydock stop' and 'drydock start': this installs the node's keys again."
)

var (
	// ErrKeyRejected means that the right node answered, but does not accept the client's key.
	ErrKeyRejected = errors.New("the key was rejected")
	// ErrWrongHostKey means that a different machine answered.
	ErrWrongHostKey = errors.New("the wrong host key")
)

// logIn returns a connection, or an error that tells a refusal, a timeout and a wrong key apart.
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

	watched := &firstByteConn{Conn: raw, silence: silence}
	conn, channels, requests, err := ssh.NewClientConn(watched, t.Name, &ssh.ClientConfig{
		User:              cmp.Or(t.User, "root"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(t.Key)},
		HostKeyAlgorithms: t.hostKeyAlgorithms(),
		HostKeyCallback:   t.checkHostKey,
	})
	_, viaCommand := errors.AsType[*shell.Error](err)
	switch _, known := errors.AsType[*fault.Error](err); {
	case err == nil:
		return ssh.NewClient(conn, channels, requests), nil
	case known, viaCommand:
		return nil, err
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the connection to %s timed out", t.Name)
	case !watched.received.Load():
		// This is how a NAT passes on the guest's refusal.
		return nil, fmt.Errorf("the connection to %s was refused: it closed before sshd sent its banner", t.Name)
	case strings.Contains(err.Error(), "unable to authenticate"): // The library has no type for it.
		return nil, fault.New(fault.NodeUnreachable, "%s: %w (%s)", t.Name, ErrKeyRejected, ssh.FingerprintSHA256(t.Key.PublicKey())).Advise(restartAdvice)
	}
	return nil, err
}

// hostKeyAlgorithms asks first for the kind of key that is pinned. The others
// follow, so that a machine without one is reported as having the wrong key.
func (t Target) hostKeyAlgorithms() []string {
	var first []string
	switch {
	case t.HostKey == nil:
		first = []string{ssh.KeyAlgoED25519}
	case t.HostKey.Type() == ssh.KeyAlgoRSA:
		first = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	default:
		first = []string{t.HostKey.Type()}
	}
	return append(first, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512)
}

func (t Target) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	if t.HostKey == nil {
		t.OnFirstHostKey(key)
		return nil
	}
	if bytes.Equal(key.Marshal(), t.HostKey.Marshal()) {
		return nil
	}
	return fault.New(fault.NodeUnreachable, "%s presents %w: %s instead of %s",
		t.Name, ErrWrongHostKey, ssh.FingerprintSHA256(key), ssh.FingerprintSHA256(t.HostKey)).Advise(restartAdvice)
}

// firstByteConn stops a timer at the first byte that it reads.
type firstByteConn struct {
	net.Conn
	silence  *time.Timer
	received atomic.Bool
}

func (g *firstByteConn) Read(buffer []byte) (int, error) {
	n, err := g.Conn.Read(buffer)
	if n > 0 && !g.received.Swap(true) {
		g.silence.Stop()
	}
	return n, err
}
