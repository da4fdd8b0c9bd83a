package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/drydock/drydock/internal/fixtures/testhost"
	"github.com/drydock/drydock/internal/suites/sibling"
	"github.com/drydock/drydock/internal/suites/witness"
)

// OnHost runs a script as root on the test host, with the arguments from $1, and returns its trimmed output.
func (l *Lab) OnHost(ctx context.Context, script string, args ...string) string {
	ginkgo.GinkgoHelper()
	if !testhost.Inside() {
		Arrange(errors.New("only a test host may be changed"))
	}
	out, err := l.Sandbox.Run(ctx, nil, "sudo", append([]string{"-n", "sh", "-ec", script, "script"}, args...)...)
	Arrange(err)
	return strings.TrimSpace(out)
}

// Sibling returns a lab for another cluster, which the runner deletes after this one.
// With the same folder, the two share the tool's state and the kubeconfig.
func (l *Lab) Sibling(cluster, folder string) *Lab {
	ginkgo.GinkgoHelper()
	sandbox, err := sibling.Add(l.Sandbox, cluster, folder)
	Arrange(err)
	other := &Lab{Setup: l.Setup, transcript: l.transcript}
	other.Sandbox, other.Tool = sandbox, l.NewTool(sandbox)
	return other
}

// FreePort returns a loopback port for the tool to take.
func (l *Lab) FreePort(ctx context.Context) int {
	ginkgo.GinkgoHelper()
	port, err := witness.FreePort(ctx)
	Arrange(err)
	return port
}

// ExpectAnswer waits for an address on the host to lead to a server whose answer begins so.
func (l *Lab) ExpectAnswer(ctx context.Context, address, prefix string) {
	ginkgo.GinkgoHelper()
	gomega.Eventually(ctx, func() (string, error) { return witness.Get(ctx, address, l.Timeouts.Request) }).
		WithTimeout(l.Timeouts.Workload).Should(gomega.HavePrefix(prefix), "at %s on the host", address)
}

// WriteFile makes a file in the sandbox, and returns its path.
func (l *Lab) WriteFile(name, content string) string {
	ginkgo.GinkgoHelper()
	path := filepath.Join(l.Sandbox.Dir, name)
	Arrange(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	return path
}
