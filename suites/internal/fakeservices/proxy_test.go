package fakeservices

import (
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// exchange sends the request in one write, closes the sending side, and returns the whole answer.
func exchange(t *testing.T, proxy *Proxy, request string) string {
	t.Helper()
	server := httptest.NewServer(proxy)
	defer server.Close()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(conn, request); err != nil {
		t.Fatal(err)
	}
	// net/http cancels a request whose client closes its side, so the first byte of the answer is awaited.
	first := make([]byte, 1)
	if _, err := conn.Read(first); err != nil {
		t.Fatal(err)
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	rest, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return string(first) + string(rest)
}

func connectTo(address string) string {
	return fmt.Sprintf("CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
}

func TestProxyForwardsBufferedBytesAndAHalfClose(t *testing.T) {
	backend, err := new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	go func() {
		conn, err := backend.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		request, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "got %s", request)
	}()

	proxy, address := &Proxy{target: "127.0.0.1"}, fmt.Sprintf("web%s:%d", Domain, backend.Addr().(*net.TCPAddr).Port)
	if got := exchange(t, proxy, connectTo(address)+"early"); got != "HTTP/1.1 200 OK\r\n\r\ngot early" {
		t.Errorf("the answer is %q", got)
	}
	if got := proxy.Hosts(); !slices.Equal(got, []string{address}) {
		t.Errorf("the proxy recorded %q", got)
	}
}

func TestProxyRefusesANameOutsideItsDomain(t *testing.T) {
	if got := exchange(t, &Proxy{target: "127.0.0.1"}, connectTo("localhost:0")); !strings.HasPrefix(got, "HTTP/1.1 502") || !strings.Contains(got, Domain) {
		t.Errorf("the answer is %q", got)
	}
}
