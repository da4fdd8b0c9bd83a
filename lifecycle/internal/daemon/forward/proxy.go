package forward

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// Carry joins each of the listener's connections to one from dial, until the listener is closed.
func Carry(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // Out of descriptors, until a connection ends.
		default:
			go carry(ctx, client, dial)
		}
	}
}

func carry(ctx context.Context, client net.Conn, dial func(context.Context) (net.Conn, error)) {
	defer client.Close()
	// A driver may have to log in first, to a node that is slow and busy.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	server, err := dial(ctx)
	if err != nil {
		return
	}
	defer server.Close()
	var directions sync.WaitGroup
	directions.Go(func() { pipe(server, client) })
	pipe(client, server)
	directions.Wait()
}

// pipe passes on the end of the stream too, and leaves the other direction open.
func pipe(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_ = to.Close()
}
