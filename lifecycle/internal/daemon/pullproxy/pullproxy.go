// Package pullproxy applies the user's HTTP proxy settings to image pulls on the nodes, and to nothing else.
package pullproxy

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// firstPort is the first port on a node's loopback interface that is tunnelled to a proxy on the host. It is next to
// the ports of the Kubernetes components.
const firstPort = 10280

// Settings holds the user's proxy settings, rewritten for use on a node.
type Settings struct {
	// Tunnels maps a loopback port on the node to the proxy on the host's loopback interface that it is forwarded to.
	Tunnels map[uint16]string

	exports []string
	noProxy string
}

// Read takes the settings from the environment. Upper-case names take precedence, as in Go and Docker.
func Read(getenv func(string) string) (Settings, error) {
	get := func(name string) string {
		return strings.TrimSpace(cmp.Or(getenv(name), getenv(strings.ToLower(name))))
	}
	s := Settings{Tunnels: map[uint16]string{}, noProxy: get("NO_PROXY")}
	for i, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		text := get(name)
		if text == "" {
			continue
		}
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		proxy, err := url.Parse(text)
		if err != nil || proxy.Hostname() == "" {
			// The message omits the value, which may contain a password.
			return s, fault.New(fault.BadInput, "%s is not a URL", name).Advise("Write it as http://HOST:PORT, or unset it.")
		}
		if onLoopback(proxy.Hostname()) {
			port := firstPort + uint16(i)
			s.Tunnels[port] = net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme], "1080"))
			proxy.Host = fmt.Sprint("127.0.0.1:", port)
		}
		s.exports = append(s.exports, name+"="+proxy.String())
	}
	return s, nil
}

func onLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && (address.IsLoopback() || address.IsUnspecified()))
}

// Script returns the content of Path, or nil if no proxy is set. The internal ranges and domains are added to
// NO_PROXY.
func (s Settings) Script(internal ...string) []byte {
	if s.exports == nil {
		return nil
	}
	noProxy := strings.Trim(s.noProxy+","+strings.Join(internal, ","), ",")
	return []byte(shell.Join(append([]string{"export", "NO_PROXY=" + noProxy}, s.exports...)...) + "\n")
}
