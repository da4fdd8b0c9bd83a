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

// Nodes reach out through a user-mode NAT, which needs no rule on the host.
// Its network spans the nodes' own, and it answers as .2 and, for DNS, as .3.
const (
	natProgram      = "slirp4netns"
	natNetwork      = "192.168.206.0/23"
	natGateway      = "192.168.206.2"
	resolverAddress = "192.168.206.3"
	tapName         = "tap0"
	tapAddress      = "192.168.206.100/24"
)

func natRecordPath(m drivers.Machine) string { return filepath.Join(m.Dir, "nat.json") }

// setOutbound opens or closes the way out, also on a running cluster.
func setOutbound(ctx context.Context, m drivers.Machine) error {
	const resolver = resolverAddress + "/32"
	if m.Offline {
		if err := stopNAT(ctx, m); err != nil {
			return err
		}
		// With the resolver's address local, lookups are refused instead of timing out.
		return inNetwork(networkPath(m), func() error { return raise("lo", resolver) })
	}
	if err := startNAT(ctx, m); err != nil {
		return fmt.Errorf("start %s: %w", natProgram, err)
	}
	return inNetwork(networkPath(m), func() error {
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
		if err := raise(tapName, tapAddress); err != nil {
			return err
		}
		if err := routeDefault(natGateway); err != nil {
			return err
		}
		// The NAT takes the nodes for its neighbours.
		return errors.Join(setNetSysctl("ipv4/conf/"+tapName+"/proxy_arp", "1"), setNetSysctl("ipv4/neigh/"+tapName+"/proxy_delay", "0"))
	})
}

func natCommand(m drivers.Machine) []string {
	return []string{natProgram, "--cidr=" + natNetwork, "--disable-host-loopback", "--enable-seccomp", "--ready-fd=3", "--netns-type=path", networkPath(m), tapName}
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

	cmd := exec.CommandContext(context.WithoutCancel(ctx), natProgram, natCommand(m)[1:]...)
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
	if err := readNAT(m).end(ctx, unix.SIGKILL, 0); err != nil {
		return err
	}
	return os.RemoveAll(natRecordPath(m))
}
