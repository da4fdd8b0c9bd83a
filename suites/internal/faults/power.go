// Package faults injects faults into a cluster: it cuts a node's power, and finds the host processes to kill with it.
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

// PowerSwitch powers one node off without a shutdown.
type PowerSwitch struct {
	tool                tool.Tool
	node, boot, command string
}

// FindPowerSwitch returns the switch of a node. It refuses a node that might be the machine on which the suite runs.
func FindPowerSwitch(ctx context.Context, t tool.Tool, features []tool.Feature, node string) (PowerSwitch, error) {
	boot, err := t.Exec(ctx, node, identify)
	if err != nil {
		return PowerSwitch{}, err
	}
	// On other systems than Linux both reads fail, and no node can be the host.
	ownNamespace, _ := os.Readlink("/proc/self/ns/pid")
	ownBoot, _ := os.ReadFile(bootIDPath)
	powerSwitch := PowerSwitch{tool: t, node: node, boot: boot}
	switch facts := strings.Fields(boot); {
	case len(facts) != 3 || !slices.Contains(features, tool.PowerCut):
	case facts[0] != firstNamespace && facts[0] != ownNamespace:
		// In a PID namespace, reboot(2) kills every process of that namespace at once, and nothing else.
		powerSwitch.command = "systemctl poweroff --force --force"
	case facts[0] == firstNamespace && facts[1] != strings.TrimSpace(string(ownBoot)) && slices.Contains(features, tool.OwnClock):
		// The sysrq power-off does not sync, so the guest's page cache is lost.
		powerSwitch.command = "echo o >/proc/sysrq-trigger"
	}
	if powerSwitch.command == "" {
		return PowerSwitch{}, fmt.Errorf("%w: %s is not seen to be a container or a virtual machine", tool.ErrAdapter, node)
	}
	return powerSwitch, nil
}

// After returns a switch that runs a shell command immediately before the power is cut, in the same exec.
func (p PowerSwitch) After(command string) PowerSwitch {
	p.command = command + "; " + p.command
	return p
}

// Cut powers the node off. It returns once the node is off or has booted again, since a container engine may restart it.
func (p PowerSwitch) Cut(ctx context.Context, limit time.Duration) error {
	cutting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// A successful power cut breaks the connection, so an error here is expected.
	_, cutErr := p.tool.Exec(cutting, p.node, p.command)
	if err := (wait.Waiter{Timeout: limit}).For(ctx, p.node+" to go off", func(ctx context.Context) error {
		if boot, err := p.tool.Exec(ctx, p.node, identify); err == nil && boot == p.boot {
			return errors.New("it still runs")
		}
		return ctx.Err() // A command that hit the deadline does not show that the node is off.
	}); err != nil {
		return errors.Join(tool.ErrAdapter, err, cutErr)
	}
	return nil
}

// HostProcesses returns the processes that the sandbox's commands left running on the host for this cluster. A process must have
// both the sandbox's mark and the cluster's name, because a daemon that the user shares may have been started from here too.
func HostProcesses(sandbox *tool.Sandbox) []*os.Process {
	var processes []*os.Process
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
			processes = append(processes, process)
		} else {
			_ = process.Release()
		}
	}
	return processes
}
