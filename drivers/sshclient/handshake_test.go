package sshclient

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/fault"
)

func newSigner(t *testing.T) ssh.Signer {
	pem, err := NewKey()
	if err != nil {
		t.Fatal(err)
	}
	signer, err := ssh.ParsePrivateKey(pem)
	if err != nil {
		t.Fatal(err)
	}
	return signer
}

// expectFailure logs in, and checks the reason and whether trying again is hopeless.
func expectFailure(t *testing.T, conn net.Conn, hostKey ssh.Signer, want string, permanent bool) {
	t.Helper()
	_, err := Connect(t.Context(), Target{
		Name: "dev", Key: newSigner(t), HostKey: hostKey.PublicKey(), Dial: func(context.Context) (net.Conn, error) { return conn, nil },
	})
	if _, known := errors.AsType[*fault.Error](err); err == nil || !strings.Contains(err.Error(), want) || known != permanent {
		t.Errorf("%v (hopeless: %t), want %q", err, known, want)
	}
}

// serve returns a connection to a server on the loopback.
func serve(t *testing.T, handle func(net.Conn)) net.Conn {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp4", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer server.Close()
		handle(server)
	}()
	return client
}

func TestFailureNamesItsReason(t *testing.T) {
	hostKey := newSigner(t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, errors.New("no") }}
	config.AddHostKey(hostKey)
	sshd := func(conn net.Conn) { _, _, _, _ = ssh.NewServerConn(conn, config) }

	expectFailure(t, serve(t, func(net.Conn) {}), hostKey, "refused", false)
	expectFailure(t, serve(t, sshd), hostKey, "key was rejected", true)
	expectFailure(t, serve(t, sshd), newSigner(t), "wrong host key", true)
	synctest.Test(t, func(t *testing.T) {
		client, silent := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, silent) }()
		expectFailure(t, client, hostKey, "timed out", false)
	})
}
