// Package faults does to a cluster what accidents do.
package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/wait"
)

const (
	bootIDPath = "/proc/sys/kernel/random/boot_id"
	// firstNamespace is the PID namespace that a kernel boots with.
	firstNamespace = "pid:[4026531836]"
	identify       = "readlink /proc/1/ns/pid && cat " + bootIDPath + " && cut -d' ' -f22 /proc/1/stat"
)

// Plug is the way to switch one node off.
type Plug struct {
	tool                tool.Tool
	node, boot, command string
}

// FindPlug refuses a node that might be the machine on which the suite runs.
func FindPlug(ctx context.Context, t tool.Tool, features []tool.Feature, node string) (Plug, error) {
	boot, err := t.Exec(ctx, node, identify)
	if err != nil {
		return Plug{}, err
	}
	// Off Linux there is neither, and no node is the host.
	ownNamespace, _ := os.Readlink("/proc/self/ns/pid")
	ownBoot, _ := os.ReadFile(bootIDPath)
	plug := Plug{tool: t, node: node, boot: boot}
	switch facts := strings.Fields(boot); {
	case len(facts) != 3 || !slices.Contains(features, tool.PowerCut):
	case facts[0] != firstNamespace && facts[0] != ownNamespace:
		// In a PID namespace, reboot(2) kills every process of that namespace at once, and nothing else.
		plug.command = "systemctl poweroff --force --force"
	case facts[0] == firstNamespace && facts[1] != strings.TrimSpace(string(ownBoot)) && slices.Contains(features, tool.OwnClock):
		// It skips the sync, so the guest's cache is lost.
		plug.command = "echo o >/proc/sysrq-trigger"
	}
	if plug.command == "" {
		return Plug{}, fmt.Errorf("%w: %s is not seen to be a container or a virtual machine", tool.ErrAdapter, node)
	}
	return plug, nil
}

// After returns a plug that first runs a shell command, in the same breath as the cut.
func (p Plug) After(command string) Plug {
	p.command = command + "; " + p.command
	return p
}

// Pull returns once the node is off or, since an engine may restart it, in another boot.
func (p Plug) Pull(ctx context.Context, limit time.Duration) error {
	pulling, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// If it works, it takes the connection with it.
	_, pullErr := p.tool.Exec(pulling, p.node, p.command)
	if err := (wait.Waiter{Timeout: limit}).For(ctx, p.node+" to go off", func(ctx context.Context) error {
		if boot, err := p.tool.Exec(ctx, p.node, identify); err == nil && boot == p.boot {
			return errors.New("it still runs")
		}
		return ctx.Err() // A probe that the deadline ended says nothing of the node.
	}); err != nil {
		return errors.Join(tool.ErrAdapter, err, pullErr)
	}
	return nil
}

// Helpers returns the host's processes that the sandbox's commands left running for this cluster.
// It takes both signs, since a daemon that serves the user too may have been started from here.
func Helpers(sandbox *tool.Sandbox) []*os.Process {
	var helpers []*os.Process
	all, _ := procfs.AllProcs() // Without Linux's /proc, no process is found.
	for _, proc := range all {
		// The handle is a pidfd. It is opened before /proc is read, so it cannot refer to a later process with the same PID.
		process, err := os.FindProcess(proc.PID)
		if err != nil {
			continue
		}
		environment, _ := proc.Environ()
		args, _ := proc.CmdLine()
		if slices.Contains(environment, sandbox.Mark()) && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, sandbox.Cluster) }) {
			helpers = append(helpers, process)
		} else {
			_ = process.Release()
		}
	}
	return helpers
}
