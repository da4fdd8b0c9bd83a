package fakeservices

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/drydock/drydock/fixtures/testhost"
)

// Proxy is an HTTP proxy on the host's loopback. It alone knows the names in Domain, and leads nowhere else.
type Proxy struct {
	URL string

	mu    sync.Mutex
	hosts []string
}

// NewProxy starts one.
func NewProxy(ctx context.Context) *Proxy {
	p := &Proxy{}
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
		http.Error(w, "this proxy does not lead there", http.StatusBadGateway)
		return
	}
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", net.JoinHostPort(testhost.OutsideAddress, port))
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
	go func() { _, _ = io.Copy(server, buffered); _ = server.Close() }()
	_, _ = io.Copy(client, server)
}
