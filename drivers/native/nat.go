//go:build linux

package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
	"github.com/drydock/drydock/internal/shell"
)

// Nodes reach the outside through slirp4netns, a user-mode NAT that needs no firewall rule on the host.
// Its network contains the nodes' subnet. It is the gateway at .2 and the DNS resolver at .3.
const (
	natBinary       = "slirp4netns"
	natNetwork      = "192.168.206.0/23"
	natGateway      = "192.168.206.2"
	resolverAddress = "192.168.206.3"
	tapName         = "tap0"
	tapAddress      = "192.168.206.100/24"
)

func natRecordPath(m drivers.Machine) string { return filepath.Join(m.Dir, "nat.json") }

// setOutbound allows or blocks traffic to the outside according to m.Offline, also on a running cluster.
func setOutbound(ctx context.Context, m drivers.Machine) error {
	const resolver = resolverAddress + "/32"
	if m.Offline {
		if err := stopNAT(ctx, m); err != nil {
			return err
		}
		// The resolver's address is put on the loopback, so that lookups are refused instead of timing out.
		return inNetworkNamespace(networkPath(m), func() error { return linkUp("lo", resolver) })
	}
	if err := startNAT(ctx, m); err != nil {
		return fmt.Errorf("start %s: %w", natBinary, err)
	}
	return inNetworkNamespace(networkPath(m), func() error {
		lo, err := netlink.LinkByName("lo")
		if err != nil {
			return err
		}
		address, err := netlink.ParseAddr(resolver)
		if err != nil {
			return err
		}
		if err := netlink.AddrDel(lo, address); err != nil && !errors.Is(err, unix.EADDRNOTAVAIL) {
			return err
		}
		if err := linkUp(tapName, tapAddress); err != nil {
			return err
		}
		if err := setDefaultRoute(natGateway); err != nil {
			return err
		}
		// slirp4netns expects the nodes to be on its own link, so ARP requests are answered on their behalf.
		return errors.Join(setNetSysctl("ipv4/conf/"+tapName+"/proxy_arp", "1"), setNetSysctl("ipv4/neigh/"+tapName+"/proxy_delay", "0"))
	})
}

func natCommand(m drivers.Machine) []string {
	return []string{natBinary, "--cidr=" + natNetwork, "--disable-host-loopback", "--enable-seccomp", "--ready-fd=3", "--netns-type=path", networkPath(m), tapName}
}

func startNAT(ctx context.Context, m drivers.Machine) error {
	if readNAT(m).alive() {
		return nil
	}
	logPath := filepath.Join(m.Dir, "nat.log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	ready, readyOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()

	cmd := exec.CommandContext(context.WithoutCancel(ctx), natBinary, natCommand(m)[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", log, log, []*os.File{readyOut}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), readyOut.Close()); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	if err := recordProcess(natRecordPath(m), cmd.Process.Pid, cgroup.Group{}); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		output, _ := os.ReadFile(logPath)
		return errors.Join(ctx.Err(), &shell.Error{Args: cmd.Args, Output: string(output), Err: err})
	}
	return nil
}

func stopNAT(ctx context.Context, m drivers.Machine) error {
	if err := readNAT(m).terminate(ctx, unix.SIGKILL, 0); err != nil {
		return err
	}
	return os.RemoveAll(natRecordPath(m))
}
