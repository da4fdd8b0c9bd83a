package store

import (
	"os"
	"path/filepath"
)

// stopping marks a node that was told to power off and has not been seen to.
func (c Cluster) stopping(node string) string { return filepath.Join(c.Dir, node+".stopping") }

// MarkStopping has the next start finish the stop, should this command not.
func (c Cluster) MarkStopping(node string) {
	// A full disk must not keep a cluster from stopping.
	_ = os.WriteFile(c.stopping(node), nil, 0o600)
}

// WhileStopping runs stop, and leaves the mark unless it succeeds.
func (c Cluster) WhileStopping(node string, stop func() error) error {
	c.MarkStopping(node)
	if err := stop(); err != nil {
		return err
	}
	return os.RemoveAll(c.stopping(node))
}

// Stopping reports whether a node that runs may be on its way down.
func (c Cluster) Stopping(node string) bool {
	_, err := os.Stat(c.stopping(node))
	return err == nil
}
