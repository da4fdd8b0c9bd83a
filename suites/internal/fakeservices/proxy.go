package fakeservices

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/inetaf/tcpproxy"

	"github.com/drydock/drydock/fixtures/testhost"
)

// Proxy is an HTTP CONNECT proxy on the host's loopback. It forwards requests for names
// in Domain, which it needs no DNS for, and refuses all others.
type Proxy struct {
	URL string
	// target is the host that every name in Domain resolves to.
	target string

	mu    sync.Mutex
	hosts []string
}

// NewProxy starts a Proxy.
func NewProxy(ctx context.Context) *Proxy {
	p := &Proxy{target: testhost.OutsideAddress}
	p.URL = "http://" + serve(listen(ctx, "127.0.0.1"), p).String()
	return p
}

// Hosts returns the HOST:PORT of every request so far, sorted and without repeats.
func (p *Proxy) Hosts() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(p.hosts)))
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.hosts = append(p.hosts, r.Host)
	p.mu.Unlock()
	host, port, _ := net.SplitHostPort(r.Host)
	if r.Method != http.MethodConnect || !strings.HasSuffix(host, Domain) {
		http.Error(w, "this proxy forwards only CONNECT requests for names in "+Domain, http.StatusBadGateway)
		return
	}
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", net.JoinHostPort(p.target, port))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	// The server was dialled first, so that a failure could still be answered with an HTTP status.
	tunnel := tcpproxy.DialProxy{DialContext: func(context.Context, string, string) (net.Conn, error) { return server, nil }}
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // Peeking at buffered bytes cannot fail.
	tunnel.HandleConn(&tcpproxy.Conn{Peeked: early, Conn: client})
}
