//go:build linux

package native

import (
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
)

// readInit returns the node's init process. If the record is unusable it searches /proc, because a running
// node that was mistaken for stopped would be booted twice on one disk.
func readInit(m drivers.Machine) process {
	init, err := readProcess(recordPath(m))
	// No node runs without the cluster's network.
	if err == nil || !hasNetwork(m) {
		return init
	}
	name := cgroup.Name(m)
	init = process{Cgroup: cgroup.Find(name)}
	// The node's PID namespace is directly below this process's. Those of its containers are deeper.
	depth := len(namespacePIDs(os.Getpid())) + 1
	init.PID = findProcess(func(proc procfs.Proc) bool {
		groups, err := proc.Cgroups()
		if err != nil || !slices.ContainsFunc(groups, func(group procfs.Cgroup) bool { return strings.Contains(group.Path, "/"+name) }) {
			return false
		}
		pids := namespacePIDs(proc.PID)
		return len(pids) == depth && pids[depth-1] == 1
	})
	init.Birth = birth(init.PID)
	return init
}

// readNAT returns the cluster's slirp4netns process. If the record is unusable it searches /proc.
func readNAT(m drivers.Machine) process {
	nat, err := readProcess(natRecordPath(m))
	if err == nil || !hasNetwork(m) {
		return nat
	}
	pid := findProcess(func(proc procfs.Proc) bool {
		args, err := proc.CmdLine()
		return err == nil && slices.Equal(args, natCommand(m))
	})
	return process{PID: pid, Birth: birth(pid)}
}

func hasNetwork(m drivers.Machine) bool {
	_, err := os.Stat(networkPath(m))
	return err == nil
}

// findProcess returns the PID of a process that matches and belongs to this user, or 0 if there is none.
func findProcess(matches func(procfs.Proc) bool) int {
	procs, err := procfs.AllProcs()
	if err != nil {
		return 0
	}
	for _, proc := range procs {
		if !matches(proc) {
			continue
		}
		// The real, effective, saved and file system user IDs must all match.
		own := uint64(os.Geteuid())
		if status, err := proc.NewStatus(); err == nil && status.UIDs == [4]uint64{own, own, own, own} {
			return proc.PID
		}
	}
	return 0
}

// namespacePIDs returns a process's PID in each of its PID namespaces, outermost first. It is nil if the process has ended.
func namespacePIDs(pid int) []uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	status, err := proc.NewStatus()
	if err != nil {
		return nil
	}
	return status.NSpids
}
