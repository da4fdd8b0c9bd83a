// Package userns makes an ordinary Linux user root in a user namespace. Root in it is the user, so that it can read
// the user's private directories, and all other accounts get the user's subordinate IDs.
package userns

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"

	"github.com/drydock/drydock/internal/shell"
)

// Needed reports whether this process needs a user namespace to act as root.
func Needed() bool { return runtime.GOOS == "linux" && os.Geteuid() != 0 }

// Unshare returns a command line of unshare(1) with these arguments. It also makes a user namespace if one is Needed.
func Unshare(args ...string) []string {
	if Needed() {
		return append([]string{"unshare", "--map-root-user", "--map-auto"}, args...)
	}
	return append([]string{"unshare"}, args...)
}

// Command returns a command that runs as root.
func Command(ctx context.Context, args ...string) *exec.Cmd {
	if Needed() {
		args = Unshare(args...)
	}
	return exec.CommandContext(ctx, args[0], args[1:]...)
}

// RemoveAll is os.RemoveAll for a tree in which subordinate IDs may own directories.
func RemoveAll(ctx context.Context, path string) error {
	err := os.RemoveAll(path)
	if !Needed() || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if _, again := shell.Run(Command(ctx, "rm", "-rf", "--", path)); again != nil {
		return errors.Join(err, again)
	}
	return nil
}
