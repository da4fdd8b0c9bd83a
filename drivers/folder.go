package drivers

import (
	"context"
	"path/filepath"

	"github.com/drydock/drydock/internal/base/lockfile"
)

// NodesDir is the folder, within Machine.Dir, that holds one folder per machine.
const NodesDir = "nodes"

// NodeDir is the machine's own folder.
func (m Machine) NodeDir() string { return filepath.Join(m.Dir, NodesDir, m.Name) }

// LockCluster guards what the machines of one Dir share, such as the image and the network.
func (m Machine) LockCluster(ctx context.Context) (release func(), err error) {
	return lockfile.Acquire(ctx, filepath.Join(m.Dir, "cluster.lock"), func() {})
}
