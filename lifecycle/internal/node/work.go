package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/drydock/drydock/internal/shell"
)

// workLock is a directory that every node has, and that a boot makes anew.
const workLock = "/run/drydock"

// Work is Run for a command that changes the node. It goes on if drydock is
// killed, so it holds a lock by which the next drydock can tell.
func (n *Node) Work(ctx context.Context, args ...string) (string, error) {
	out, err := n.Run(ctx, append([]string{"flock", "--shared", "--close", workLock}, args...)...)
	if failed, ok := errors.AsType[*shell.Error](err); ok {
		failed.Args = args
	}
	return out, err
}

// Idle is nil unless a Work is running.
func (n *Node) Idle(ctx context.Context) error {
	if _, err := n.Run(ctx, "flock", "--nonblock", workLock, "true"); err != nil {
		return fmt.Errorf("it is still at work: %w", err)
	}
	return nil
}
