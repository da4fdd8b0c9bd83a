package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

const testTimeout = 10 * time.Second

// connPair returns the two ends of a loopback connection.
func connPair(t *testing.T) (outer, inner *net.TCPConn) {
	t.Helper()
	listener, err := Listen(t.Context(), loopback(0))
	must(t, err)
	defer listener.Close()
	dialed, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = dialed.Close() })
	accepted, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { _ = accepted.Close() })
	must(t, dialed.SetDeadline(time.Now().Add(testTimeout)))
	return dialed.(*net.TCPConn), accepted.(*net.TCPConn)
}

// sshChannel has the methods of a connection through SSH: CloseWrite, but no CloseRead.
type sshChannel struct{ net.Conn }

func (c sshChannel) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

// forEachDirection gives test the two peers of a proxied connection, in both orders and over both kinds of connection.
// The proxy must then end, having closed its own two connections.
func forEachDirection(t *testing.T, test func(t *testing.T, first, second *net.TCPConn)) {
	t.Helper()
	for kind, wrap := range map[string]func(net.Conn) net.Conn{
		"TCP": func(conn net.Conn) net.Conn { return conn },
		"SSH": func(conn net.Conn) net.Conn { return sshChannel{conn} },
	} {
		for _, first := range []string{"client", "server"} {
			t.Run(kind+"/"+first, func(t *testing.T) {
				client, accepted := connPair(t)
				server, dialed := connPair(t)
				done := make(chan struct{})
				go func() {
					defer close(done)
					proxy(t.Context(), wrap(accepted), func(context.Context) (net.Conn, error) { return wrap(dialed), nil })
				}()
				if first == "client" {
					test(t, client, server)
				} else {
					test(t, server, client)
				}
				select {
				case <-done:
				case <-time.After(testTimeout):
					t.Fatal("the proxy has not ended")
				}
				if !errors.Is(accepted.Close(), net.ErrClosed) || !errors.Is(dialed.Close(), net.ErrClosed) {
					t.Error("the proxy left a connection open")
				}
			})
		}
	}
}

func TestAHalfCloseIsPassedOnAndLeavesTheOtherDirectionOpen(t *testing.T) {
	forEachDirection(t, func(t *testing.T, first, second *net.TCPConn) {
		for _, ends := range [][2]*net.TCPConn{{first, second}, {second, first}} {
			_, err := io.WriteString(ends[0], "hello")
			must(t, err)
			must(t, ends[0].CloseWrite())
			if got, err := io.ReadAll(ends[1]); err != nil || string(got) != "hello" {
				t.Fatalf("got %q, %v", got, err)
			}
		}
	})
}

func TestAResetOnOneSideClosesTheOtherThoughItIsIdle(t *testing.T) {
	forEachDirection(t, func(t *testing.T, first, _ *net.TCPConn) {
		must(t, first.SetLinger(0)) // Close then sends a reset.
		must(t, first.Close())
	})
}

func TestAFailedDialClosesTheClient(t *testing.T) {
	client, accepted := connPair(t)
	proxy(t.Context(), accepted, func(context.Context) (net.Conn, error) { return nil, errors.New("refused") })
	if _, err := io.ReadAll(client); err != nil {
		t.Error(err)
	}
}
