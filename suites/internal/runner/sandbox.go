package runner

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
)

// runsDir holds the sandboxes, within the cache.
const runsDir = "runs"

// NewSandbox returns a sandbox with a random cluster name. It does not create the directory.
func NewSandbox(cache, driver string) *tool.Sandbox {
	name := "e2e-" + strings.ToLower(rand.Text()[:8])
	return &tool.Sandbox{Cluster: name, Driver: driver, Dir: filepath.Join(cache, runsDir, name)}
}

func (r *Runner) newSandbox() (*tool.Sandbox, error) {
	sandbox := NewSandbox(r.Cache, r.Subject.Driver)
	sandbox.Machines = r.Machines
	return sandbox, os.MkdirAll(sandbox.Dir, 0o700)
}
