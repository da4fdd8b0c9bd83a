package framework

import (
	"context"
	"encoding/base64"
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

// Process returns the command line of the one process of that name on the node.
func (f *Framework) Process(ctx context.Context, node, name string) Flags {
	ginkgo.GinkgoHelper()
	const longestName = 15 // The kernel cuts a process's name there.
	pids := strings.Fields(f.Exec(ctx, node, shell.Join("pgrep", "-x", name[:min(len(name), longestName)])+" || [ $? = 1 ]"))
	Same("the number of "+name+" processes on "+node, 1, len(pids))
	// Base64 keeps any terminal or shell on the way from altering a byte.
	raw, err := base64.StdEncoding.DecodeString(f.Exec(ctx, node, shell.Join("base64", "/proc/"+pids[0]+"/cmdline")))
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
