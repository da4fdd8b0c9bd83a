//go:build linux

package native

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/userns"
)

// Each cluster's bridge is in a namespace of its own, so all use the same
// addresses and none is visible to the host.
const (
	bridgeName    = "br0"
	bridgeAddress = "192.168.207.1/24"
)

func nodeAddress(m drivers.Machine) netip.Prefix {
	bridge := netip.MustParsePrefix(bridgeAddress)
	address := bridge.Addr().As4()
	address[3] = byte(10 + m.Index)
	return netip.PrefixFrom(netip.AddrFrom4(address), bridge.Bits())
}

// networkFile, in the cluster's directory, has the network namespace mounted on it. For a rootless cluster, that
// mount is visible only in the keeper's namespaces.
const networkFile = "network.ns"

func networkPath(m drivers.Machine) string { return filepath.Join(m.Dir, networkFile) }

// Dial implements drivers.Driver.
func (d Driver) Dial(ctx context.Context, m drivers.Machine, port uint16) (net.Conn, error) {
	// Fail at once: a connection to a stopped node would hang instead of being refused, and the caller may
	// have other nodes to try.
	if !readInit(m).alive() {
		return nil, fmt.Errorf("%s is not running", m.Name)
	}
	address := netip.AddrPortFrom(nodeAddress(m).Addr(), port).String()
	if userns.Needed() {
		return d.keeper(m).Dial(ctx, address)
	}
	var conn net.Conn
	err := inNetworkNamespace(networkPath(m), func() (err error) {
		// With a literal address the socket is made on this thread.
		conn, err = new(net.Dialer).DialContext(ctx, "tcp4", address)
		return err
	})
	return conn, err
}

// joinNetwork creates the cluster's network if it is missing. Unless pid is 0, it also connects the
// booting node whose init process has that PID.
func joinNetwork(ctx context.Context, m drivers.Machine, pid int) error {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	if !isNamespace(networkPath(m)) {
		// A NAT that still runs would serve the previous namespace.
		if err := stopNAT(ctx, m); err != nil {
			return err
		}
		if err := createNetworkNamespace(networkPath(m), setUpBridge); err != nil {
			return fmt.Errorf("make the cluster's network: %w", err)
		}
	}
	if err := setOutbound(ctx, m); err != nil {
		return err
	}
	if pid == 0 {
		return nil
	}
	if err := attachNode(m, pid); err != nil {
		return fmt.Errorf("connect to the cluster's network: %w", err)
	}
	return nil
}

// leaveNetwork removes the cluster's network once no node runs.
func leaveNetwork(ctx context.Context, m drivers.Machine) error {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	if running, err := anyRunning(m); err != nil || running {
		return err
	}
	if err := stopNAT(ctx, m); err != nil {
		return err
	}
	return removeNetworkNamespace(networkPath(m))
}

func anyRunning(m drivers.Machine) (bool, error) {
	nodes, err := nodeDirs(m)
	return slices.ContainsFunc(nodes, func(node os.DirEntry) bool { return readInit(drivers.Machine{Dir: m.Dir, Name: node.Name()}).alive() }), err
}

func setUpBridge() error {
	// The bridge gets a fixed MAC address. Otherwise the kernel would change it as nodes come and go.
	bridge := &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: bridgeName, HardwareAddr: hardwareAddress(0)}}
	if err := netlink.LinkAdd(bridge); err != nil {
		return err
	}
	return errors.Join(linkUp("lo", ""), linkUp(bridgeName, bridgeAddress),
		setNetSysctl("ipv4/ip_forward", "1"),
		// ICMP errors are not rate-limited, so that an offline cluster refuses every outbound connection at once.
		setNetSysctl("ipv4/icmp_ratelimit", "0"))
}

// hardwareAddress is the same at every boot, so that other nodes' ARP entries stay valid.
func hardwareAddress(index int) net.HardwareAddr {
	return net.HardwareAddr{0x02, 0xdd, 0, 0, 0, byte(index)}
}

func attachNode(m drivers.Machine, pid int) error {
	if err := inNetworkNamespace(networkPath(m), func() error {
		bridge, err := netlink.LinkByName(bridgeName)
		if err != nil {
			return err
		}
		attrs := netlink.NewLinkAttrs()
		attrs.Name, attrs.MasterIndex = fmt.Sprintf("node%d", m.Index), bridge.Attrs().Index
		// The kernel may not yet have torn down the last boot's namespace.
		if stale, err := netlink.LinkByName(attrs.Name); err == nil {
			_ = netlink.LinkDel(stale)
		}
		veth := netlink.NewVeth(attrs)
		veth.PeerName, veth.PeerHardwareAddr, veth.PeerNamespace = "eth0", hardwareAddress(m.Index), netlink.NsPid(pid)
		if err := netlink.LinkAdd(veth); err != nil {
			return err
		}
		return linkUp(attrs.Name, "")
	}); err != nil {
		return err
	}
	return inNetworkNamespace(fmt.Sprintf("/proc/%d/ns/net", pid), func() error {
		if err := linkUp("lo", ""); err != nil {
			return err
		}
		if err := linkUp("eth0", nodeAddress(m).String()); err != nil {
			return err
		}
		return setDefaultRoute(netip.MustParsePrefix(bridgeAddress).Addr().String())
	})
}

// linkUp brings a link up, with an address if one is given.
func linkUp(name, address string) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return fmt.Errorf("find %s: %w", name, err)
	}
	if address != "" {
		parsed, err := netlink.ParseAddr(address)
		if err != nil {
			return err
		}
		if err := netlink.AddrReplace(link, parsed); err != nil {
			return fmt.Errorf("give %s the address %s: %w", name, address, err)
		}
	}
	return netlink.LinkSetUp(link)
}

func setDefaultRoute(gateway string) error {
	return netlink.RouteReplace(&netlink.Route{Gw: net.ParseIP(gateway)})
}

// setNetSysctl acts on the calling thread's network namespace alone.
func setNetSysctl(name, value string) error {
	return os.WriteFile(filepath.Join("/proc/sys/net", name), []byte(value), 0)
}
