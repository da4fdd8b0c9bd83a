// Package pullproxy gives the user's HTTP proxy to the nodes' image pulls, and to nothing else.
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

// Path is a script that containerd's service reads.
const Path = "/etc/drydock/proxy.sh"

// firstPort is on a node's loopback, beside the ports of Kubernetes.
const firstPort = 10280

// Settings is the user's proxies, as a node must use them.
type Settings struct {
	// Tunnels leads from ports on a node's loopback to the proxies on the host's.
	Tunnels map[uint16]string

	exports []string
	except  string
}

// Read takes the settings from the environment, with the upper-case names first as in Go and Docker.
func Read(getenv func(string) string) (Settings, error) {
	get := func(name string) string {
		return strings.TrimSpace(cmp.Or(getenv(name), getenv(strings.ToLower(name))))
	}
	s := Settings{Tunnels: map[uint16]string{}, except: get("NO_PROXY")}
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
			// Without the value, which may hold a password.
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

// Script returns the content of Path, which is empty without a proxy. The internal ranges and domains bypass it.
func (s Settings) Script(internal ...string) []byte {
	if s.exports == nil {
		return nil
	}
	except := strings.Trim(s.except+","+strings.Join(internal, ","), ",")
	return []byte(shell.Join(append([]string{"export", "NO_PROXY=" + except}, s.exports...)...) + "\n")
}
