package node

import (
	"context"
	_ "embed"
)

//go:embed pause.sh
var pauseScript string

// Pause freezes the kubelet, containerd and every pod.
func (n *Node) Pause(ctx context.Context) error {
	_, err := n.Work(ctx, "sh", "-c", pauseScript, "pause.sh", "pause", pausedMarker, n.RuntimeUnit)
	return err
}

// Resume undoes Pause.
func (n *Node) Resume(ctx context.Context) error {
	_, err := n.Work(ctx, "sh", "-c", pauseScript, "pause.sh", "resume", pausedMarker, n.RuntimeUnit)
	return err
}
