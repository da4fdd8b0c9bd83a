package node

import (
	"context"
	"os"
	"strconv"
)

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
