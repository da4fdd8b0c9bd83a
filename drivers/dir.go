package drivers

import (
	"context"
	"path/filepath"

	"github.com/drydock/drydock/internal/lockfile"
)

// NodesDir is the directory, within Machine.Dir, that holds one directory per machine.
const NodesDir = "nodes"

// NodeDir is the machine's own directory.
func (m Machine) NodeDir() string { return filepath.Join(m.Dir, NodesDir, m.Name) }

// LockCluster guards what the machines of one Dir share, such as the image and the network.
func (m Machine) LockCluster(ctx context.Context) (release func(), err error) {
	return lockfile.Acquire(ctx, filepath.Join(m.Dir, "cluster.lock"), func() {})
}
