package node

import (
	"context"
	"fmt"

	content "github.com/containerd/containerd/api/services/content/v1"

	"github.com/drydock/drydock/internal/wait"
)

// Downloading returns how far the node's image pulls have come, or nil if there are none.
func (n *Node) Downloading(ctx context.Context) *wait.Progress {
	response, err := content.NewContentClient(n.runtime).ListStatuses(inKubernetesNamespace(ctx), &content.ListStatusesRequest{})
	if err != nil || len(response.Statuses) == 0 {
		return nil
	}
	var done, total int64
	for _, layer := range response.Statuses {
		done, total = done+layer.Offset, total+layer.Total
	}
	const mib = 1 << 20
	return &wait.Progress{Mark: done, Text: fmt.Sprintf("%.1f MiB of the present layers' %.1f MiB", float64(done)/mib, float64(total)/mib)}
}
