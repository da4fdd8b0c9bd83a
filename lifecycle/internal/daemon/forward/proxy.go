package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/inetaf/tcpproxy"
)

// dialTimeout is long because a driver may first have to log in to a slow, busy node.
const dialTimeout = time.Minute

// Proxy proxies each of the listener's connections to one from dial, until the listener is closed.
func Proxy(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // The process is out of file descriptors until a connection ends.
		default:
			go proxy(ctx, client, dial)
		}
	}
}

// proxy copies data both ways between client and a connection from dial, and closes both when it returns.
func proxy(ctx context.Context, client net.Conn, dial func(context.Context) (net.Conn, error)) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	target := tcpproxy.DialProxy{
		// The context that tcpproxy offers would not end with the forwarder's.
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			server, err := dial(ctx)
			return closeOnError{server}, err
		},
		// A port on which nothing listens yet is normal, so the error is not logged.
		OnDialError: func(client net.Conn, _ error) { _ = client.Close() },
	}
	target.HandleConn(closeOnError{client})
}

// closeOnError is a connection that is closed when a copy to it fails. tcpproxy (at commit c159a6051109)
// only half-closes it, as after a clean EOF, and would wait forever for a peer that keeps its own side open.
type closeOnError struct{ net.Conn }

// ReadFrom is called by the io.Copy in tcpproxy, and so sees the errors of both connections.
func (c closeOnError) ReadFrom(source io.Reader) (int64, error) {
	if wrapped, ok := source.(closeOnError); ok {
		source = wrapped.Conn // Go uses splice(2) only between bare TCP connections.
	}
	n, err := io.Copy(c.Conn, source)
	if err != nil {
		_ = c.Close()
	}
	return n, err
}

// CloseWrite passes on an EOF. A connection that has no half-close is closed instead.
func (c closeOnError) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}
