package spec

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// MaxPorts limits the ports of a cluster.
const MaxPorts = 256

// Port is a TCP port on the host that is forwarded to a port on the nodes.
type Port struct {
	Host netip.AddrPort `json:"host"`
	Node uint16         `json:"node"`
}

func (p Port) String() string { return fmt.Sprintf("%s:%d", p.Host, p.Node) }

// ParsePort reads [ADDRESS:]HOST:NODE[/tcp], or one number for both.
func ParsePort(text string) (Port, error) {
	bad := fault.New(fault.BadInput, "%q is not a pair of ports", text).Advise("Write [ADDRESS:]HOST:NODE, such as 8080:30080, with numbers from 1 to 65535.")
	pair, protocol, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "/")
	if protocol != "" && protocol != "tcp" {
		return Port{}, fault.New(fault.BadInput, "the port %q is not TCP", text).Advise("Only TCP is forwarded.")
	}
	match := regexp.MustCompile(`^(?:(?:(.+):)?(\d+):)?(\d+)$`).FindStringSubmatch(pair)
	if match == nil {
		return Port{}, bad
	}
	address := cmp.Or(match[1], "localhost")
	if address == "localhost" {
		address = "127.0.0.1"
	}
	host, hostErr := netip.ParseAddrPort(address + ":" + cmp.Or(match[2], match[3]))
	node, nodeErr := strconv.ParseUint(match[3], 10, 16)
	if hostErr != nil || nodeErr != nil || host.Port() == 0 || node == 0 {
		return Port{}, bad
	}
	return Port{Host: host, Node: uint16(node)}, nil
}

func (s *Spec) applyPorts(c Change) (err error) {
	for _, text := range c.UnsetPorts {
		port, err := ParsePort(text)
		if err != nil {
			return err
		}
		s.Ports = slices.DeleteFunc(s.Ports, func(p Port) bool { return p.Host.Port() == port.Host.Port() })
	}
	s.Ports, err = upsert(s.Ports, c.Ports, "ports", MaxPorts, ParsePort, func(p Port) string { return fmt.Sprint("the host's port ", p.Host.Port()) })
	return err
}
