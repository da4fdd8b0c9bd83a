package node

import (
	"context"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/shell"
)

// FreeMiB returns the room on the file system that holds etcd, the images and the pods.
func (n *Node) FreeMiB(ctx context.Context) (int, error) {
	out, err := n.Run(ctx, "df", "--block-size=1M", "--output=avail", "/var/lib")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(shell.Tail(out, 1)))
}
