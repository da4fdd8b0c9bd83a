package lifecycle

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/provide"
)

// provider reads the state anew each time, since it outlives the commands that change it.
func (c *cluster) provider() provide.Cluster {
	way := &wayIn{Manager: c.Manager, name: c.stored.Name}
	return provide.Cluster{
		Config: c.restConfig, Dial: way.dial, Retry: c.pause(250 * time.Millisecond),
		OnNode: func(ctx context.Context, name string, fn func(*node.Node) error) error {
			if names, err := c.NodeNames(c.stored.Name); err == nil && !slices.Contains(names, name) {
				return provide.ErrNoNode
			}
			return c.onNode(ctx, c.stored.Name, name, fn)
		},
	}
}

// wayIn keeps one login, to whichever node answers.
type wayIn struct {
	*Manager
	name string
	mu   sync.Mutex
	node *node.Node
}

func (w *wayIn) dial(ctx context.Context, address string) (net.Conn, error) {
	n, err := w.link(ctx)
	if err != nil {
		return nil, err
	}
	return n.DialContext(ctx, "tcp", address)
}

func (w *wayIn) link(ctx context.Context) (*node.Node, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.node != nil && !w.node.Closed() {
		return w.node, nil
	}
	c, err := w.open(w.name)
	if err != nil {
		return nil, err
	}
	if w.node != nil {
		w.node.Close()
	}
	for _, number := range c.state.Spec.Nodes {
		if w.node, err = c.connect(ctx, number); err == nil {
			break
		}
	}
	return w.node, err
}
