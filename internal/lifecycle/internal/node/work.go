package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/base/shell"
)

// workLock is a folder that every node has, and that a boot makes anew.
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

// FreeMiB returns the room on the file system that holds etcd, the images and the pods.
func (n *Node) FreeMiB(ctx context.Context) (int, error) {
	out, err := n.Run(ctx, "df", "--block-size=1M", "--output=avail", "/var/lib")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(shell.Tail(out, 1)))
}

// InstallProgram replaces one of the node's programs, atomically, with the host's file of that name.
func (n *Node) InstallProgram(ctx context.Context, file string) error {
	program, err := os.Open(file)
	if err != nil {
		return err
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return err
	}
	// A drydock that is killed ends the stream early, and that is no error to cat.
	_, err = n.Feed(ctx, program, "flock", "--shared", "--close", workLock, "sh", "-ec",
		`cat >"$0.new"; [ "$(stat -c %s "$0.new")" = "$1" ]; chmod 755 "$0.new"; sync "$0.new"; mv "$0.new" "$0"`,
		n.Bin+"/"+info.Name(), strconv.FormatInt(info.Size(), 10))
	return err
}
