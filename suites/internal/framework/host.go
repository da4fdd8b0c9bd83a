package framework

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/sibling"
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
	sandbox, err := sibling.Add(f.Sandbox, cluster, directory)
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
