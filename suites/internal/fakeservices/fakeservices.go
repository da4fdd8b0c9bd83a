// Package fakeservices runs the external services that a cluster may use, inside a test host: a web
// server, a DNS resolver, a registry and a proxy. Each stops when the spec ends.
package fakeservices

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Domain holds every name that the resolver knows.
const Domain = ".outside.test"

// Greeting is what the web server answers.
const Greeting = "hello from outside"

func listen(ctx context.Context, host string) net.Listener {
	if !testhost.Inside() {
		framework.Arrange(errors.New("this spec runs only in a test host"))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", host+":0")
	framework.Arrange(err)
	return listener
}

func serve(listener net.Listener, handler http.Handler) netip.AddrPort {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	ginkgo.DeferCleanup(server.Close)
	go func() { _ = server.Serve(listener) }()
	return netip.MustParseAddrPort(listener.Addr().String())
}

// Web starts a web server.
func Web(ctx context.Context) netip.AddrPort { return greet(ctx, testhost.OutsideAddress) }

// WebOnHost starts a web server on every address of the test host, and returns its port.
func WebOnHost(ctx context.Context) uint16 { return greet(ctx, "0.0.0.0").Port() }

func greet(ctx context.Context, host string) netip.AddrPort {
	return serve(listen(ctx, host), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, Greeting)
	}))
}

// LoopbackResolver makes the host resolve names only through 127.0.0.1, as with dnsmasq or a VPN client. Unlike with
// systemd-resolved, no file names an upstream server. The machines of the ssh driver get the same answers.
func LoopbackResolver(ctx context.Context, f *framework.Framework) {
	const conf, stub = "/etc/resolv.conf", "127.0.0.1"
	before, err := os.ReadFile(conf)
	framework.Arrange(err)
	write := func(ctx context.Context, text string) { f.OnHost(ctx, `printf %s "$1" >`+conf, text) }
	ginkgo.DeferCleanup(write, string(before))
	write(ctx, "nameserver "+stub+"\n")

	hosts := []string{stub}
	if f.Sandbox.Machines != nil {
		hosts = append(hosts, testhost.OutsideAddress)
	}
	for _, host := range hosts {
		server, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", host+":53")
		framework.Arrange(err)
		ginkgo.DeferCleanup(server.Close)
		go resolve(server)
	}
}

func resolve(server net.PacketConn) {
	packet := make([]byte, 4096)
	for {
		length, client, err := server.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:length]) != nil || len(query.Questions) != 1 {
			continue
		}
		question := query.Questions[0]
		answer := dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true}, Questions: query.Questions}
		if !strings.HasSuffix(question.Name.String(), Domain+".") {
			answer.RCode = dnsmessage.RCodeNameError
		} else if question.Type == dnsmessage.TypeA {
			answer.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(testhost.OutsideAddress).As4()},
			}}
		}
		if packed, err := answer.Pack(); err == nil {
			_, _ = server.WriteTo(packed, client)
		}
	}
}
