package framework

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock/drydock/internal/shell"
)

// Flags is the command line of a running process.
type Flags []string

// Values returns every value of --name=VALUE, in order.
func (args Flags) Values(name string) []string {
	var values []string
	for _, arg := range args {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			values = append(values, value)
		}
	}
	return values
}

// Last returns the value that wins, or "".
func (args Flags) Last(name string) string {
	values := append([]string{""}, args.Values(name)...)
	return values[len(values)-1]
}

// Process is a line of /proc/PID/stat. Its name is cut at 15 bytes, as the kernel does.
type Process struct{ PID, Name, Started, CPU string }

// Processes returns the node's processes whose names match the regular expression. It needs only a shell there.
func (f *Framework) Processes(ctx context.Context, node, names string) (processes []Process) {
	ginkgo.GinkgoHelper()
	// The fields after the name begin with the third, which is the state.
	const state, userTime, systemTime, startTime = 0, 11, 12, 19
	line := regexp.MustCompile(`(?m)^(\d+) \((` + names + `)\) (.*)$`)
	for _, match := range line.FindAllStringSubmatch(f.Exec(ctx, node, "cat /proc/[0-9]*/stat 2>/dev/null || true"), -1) {
		if fields := strings.Fields(match[len(match)-1]); len(fields) > startTime && fields[state] != "Z" {
			processes = append(processes, Process{match[1], match[2], fields[startTime], fields[userTime] + "+" + fields[systemTime]})
		}
	}
	return processes
}

// Components matches the names of the workload, of DNS, and of the components where each has a process of its own.
const Components = "containerd|coredns|echo|etcd|kube-[a-z]+|kubelet"

// ProcessIDs returns, for each of Processes, its name and what tells it from a later one.
func (f *Framework) ProcessIDs(ctx context.Context, node, names string) (ids []string) {
	ginkgo.GinkgoHelper()
	for _, process := range f.Processes(ctx, node, names) {
		ids = append(ids, fmt.Sprintf("%s (PID %s, started at tick %s)", process.Name, process.PID, process.Started))
	}
	slices.Sort(ids)
	return ids
}

// CommandLine returns the arguments of the one process of that name on the node. A spec that names a component needs tool.Kubeadm.
func (f *Framework) CommandLine(ctx context.Context, node, name string) Flags {
	ginkgo.GinkgoHelper()
	const longestName = 15
	found := f.Processes(ctx, node, name[:min(len(name), longestName)])
	Same("the number of "+name+" processes on "+node, 1, len(found))
	// Base64 keeps any terminal or shell on the way from altering a byte.
	raw, err := base64.StdEncoding.DecodeString(f.Exec(ctx, node, shell.Join("base64", "/proc/"+found[0].PID+"/cmdline")))
	Must(err)
	return strings.Split(strings.TrimSuffix(string(raw), "\x00"), "\x00")
}

// Address returns a node's internal address.
func Address(node corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}
