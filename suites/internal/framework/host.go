package framework

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

// OnHost runs a script as root on the test host, with the arguments from $1, and returns its trimmed output.
func (f *Framework) OnHost(ctx context.Context, script string, args ...string) string {
	ginkgo.GinkgoHelper()
	if !testhost.Inside() {
		Arrange(errors.New("only a test host may be changed"))
	}
	out, err := f.Sandbox.Run(ctx, nil, "sudo", append([]string{"-n", "sh", "-ec", script, "script"}, args...)...)
	Arrange(err)
	return strings.TrimSpace(out)
}

// Sibling returns a Framework for another cluster, which the runner deletes when the spec ends. Two
// Frameworks with the same directory share the tool's state and the kubeconfig.
func (f *Framework) Sibling(cluster, directory string) *Framework {
	ginkgo.GinkgoHelper()
	sandbox, err := sandboxes.AddSibling(f.Sandbox, cluster, directory)
	Arrange(err)
	other := &Framework{Setup: f.Setup, transcript: f.transcript}
	other.Sandbox, other.Tool = sandbox, f.NewTool(sandbox)
	return other
}

// FreePort returns a loopback port for the tool to take.
func (f *Framework) FreePort(ctx context.Context) int {
	ginkgo.GinkgoHelper()
	port, err := probe.FreePort(ctx)
	Arrange(err)
	return port
}

// ExpectAnswer waits until an HTTP request from the host to the address gets a body with the prefix.
func (f *Framework) ExpectAnswer(ctx context.Context, address, prefix string) {
	ginkgo.GinkgoHelper()
	gomega.Eventually(ctx, func() (string, error) { return probe.Get(ctx, address, f.Timeouts.Request) }).
		WithTimeout(f.Timeouts.Workload).Should(gomega.HavePrefix(prefix), "at %s on the host", address)
}

// WriteFile makes a file in the sandbox, and returns its path.
func (f *Framework) WriteFile(name, content string) string {
	ginkgo.GinkgoHelper()
	path := filepath.Join(f.Sandbox.Dir, name)
	Arrange(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	return path
}

// Traces returns the things on the host that carry the cluster's name.
func (f *Framework) Traces() hoststate.Traces {
	ginkgo.GinkgoHelper()
	traces, err := hoststate.FindTraces(f.Sandbox)
	Arrange(err)
	return traces
}

// UsersEntry names the cluster, the login and the context that SeedKubeconfig writes.
const UsersEntry = "work"

// SeedKubeconfig writes an entry that stands for the user's own, and returns the file. Its server does not exist.
func (f *Framework) SeedKubeconfig() *api.Config {
	ginkgo.GinkgoHelper()
	config := api.NewConfig()
	config.Clusters[UsersEntry] = &api.Cluster{Server: "https://work.invalid"}
	config.AuthInfos[UsersEntry] = &api.AuthInfo{Username: "someone"}
	config.Contexts[UsersEntry] = &api.Context{Cluster: UsersEntry, AuthInfo: UsersEntry, Namespace: "team"}
	Arrange(clientcmd.WriteToFile(*config, f.Sandbox.Kubeconfig()))
	return f.Kubeconfig()
}

// Kubeconfig returns the file that the tool writes to.
func (f *Framework) Kubeconfig() *api.Config {
	ginkgo.GinkgoHelper()
	config, err := clientcmd.LoadFromFile(f.Sandbox.Kubeconfig())
	Must(err)
	return config
}
