package hoststate

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/drydock/drydock/conformance/tool"
)

// ProcessesNamed describes the processes whose command line or cgroup contains name.
func ProcessesNamed(name string) ([]string, error) {
	return processes(func(process procfs.Proc, command string) bool {
		cgroups, _ := process.Cgroups()
		return strings.Contains(command, name) || slices.ContainsFunc(cgroups, func(c procfs.Cgroup) bool { return strings.Contains(c.Path, name) })
	})
}

// ProcessesFrom describes the processes that the sandbox's commands have left running, whatever they are called.
func ProcessesFrom(sandbox *tool.Sandbox) ([]string, error) {
	return processes(func(process procfs.Proc, _ string) bool {
		environment, _ := process.Environ() // Another user's cannot be read.
		return slices.Contains(environment, sandbox.Mark())
	})
}

// processes finds none on other systems than Linux. It leaves out the spec's own process, whose arguments name the cluster too.
func processes(match func(process procfs.Proc, command string) bool) (found []string, err error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	all, err := procfs.AllProcs()
	for _, process := range all {
		// The command line is empty for a zombie, and for a process that has exited since it was listed.
		args, _ := process.CmdLine()
		if command := strings.Join(args, " "); len(args) > 0 && process.PID != os.Getpid() && match(process, command) {
			found = append(found, fmt.Sprintf("/proc/%d %s", process.PID, command))
		}
	}
	return found, err
}
