package probe

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// FreePort returns an unused loopback port. It is below the ephemeral range, so the kernel will not hand it out meanwhile.
func FreePort(ctx context.Context) (port int, err error) {
	for range 100 {
		port = 20000 + rand.IntN(10000)
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp4", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

// Loopback returns HOST:PORT.
func Loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// Get makes one request from the host, on a new connection. Any status counts as an answer.
func Get(ctx context.Context, address string, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
