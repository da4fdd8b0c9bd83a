package store

import (
	"os"
	"path/filepath"
)

// stoppingPath is the path of a marker file. It exists from when a node is told to power off until it is seen to be
// off.
func (c Cluster) stoppingPath(node string) string { return filepath.Join(c.Dir, node+".stopping") }

// MarkStopping records that a node is stopping, so that the next start finishes the stop if this command does not.
func (c Cluster) MarkStopping(node string) {
	// A full disk must not keep a cluster from stopping.
	_ = os.WriteFile(c.stoppingPath(node), nil, 0o600)
}

// WhileStopping marks the node as stopping and calls stop. It clears the marker only if stop succeeds.
func (c Cluster) WhileStopping(node string, stop func() error) error {
	c.MarkStopping(node)
	if err := stop(); err != nil {
		return err
	}
	return os.RemoveAll(c.stoppingPath(node))
}

// Stopping reports whether the node is marked as stopping, in which case it may be shutting down although it still
// runs.
func (c Cluster) Stopping(node string) bool {
	_, err := os.Stat(c.stoppingPath(node))
	return err == nil
}
