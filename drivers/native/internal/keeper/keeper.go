//go:build linux

// Package keeper runs the process that keeps a rootless cluster's user namespace and mounts alive between commands.
//
// A Go program has several threads, so it cannot enter a user namespace. It runs a command there instead, or asks the
// keeper for a socket. A keeper may be of an earlier release, so it does nothing else.
package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/internal/userns"
	"github.com/drydock/drydock/internal/wait"
)

const (
	socketFile = "keeper.sock"
	logFile    = "keeper.log"
)

// Keeper is the keeper of the cluster in Dir, whether it runs or not.
type Keeper struct {
	Dir string
	// Command is the command line of a binary that calls Serve.
	Command []string
	// Idle reports whether nothing needs the namespaces any more.
	Idle func() bool
}

// Use starts the keeper if necessary, and gives fn a command prefix that enters its namespaces.
// The last concurrent user ends the keeper if the cluster is Idle.
func (k Keeper) Use(ctx context.Context, fn func(enter []string) error) error {
	if err := os.MkdirAll(k.Dir, 0o700); err != nil {
		return err
	}
	users := flock.New(k.Dir, flock.SetFlag(os.O_RDONLY))
	defer users.Close()
	if _, err := users.TryRLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	pid, err := k.ensure(ctx)
	if err != nil {
		return err
	}
	err = fn([]string{"nsenter", fmt.Sprint("--target=", pid), "--user", "--mount", "--preserve-credentials"})
	if err := users.Unlock(); err != nil {
		return err
	}
	if last, _ := users.TryLock(); last && k.Idle() {
		return errors.Join(err, k.stop(context.WithoutCancel(ctx)))
	}
	return err
}

func (k Keeper) ensure(ctx context.Context) (pid int, err error) {
	release, err := lockfile.Acquire(ctx, filepath.Join(k.Dir, "keeper.lock"), func() {})
	if err != nil {
		return 0, err
	}
	defer release()
	if pid, err := k.pid(ctx); err == nil {
		return pid, nil
	}
	// The host's later mounts and unmounts reach the keeper, so that it holds no removable disk.
	command := userns.Unshare(append([]string{"--mount", "--propagation=slave"}, k.Command...)...)
	log := filepath.Join(k.Dir, logFile)
	exited, err := detach.Start(ctx, command, k.Dir, log)
	if err != nil {
		return 0, err
	}
	var failure error
	err = wait.Waiter{Timeout: 2 * time.Minute}.For(ctx, "the cluster's user namespace", func(ctx context.Context) (err error) {
		select {
		case status := <-exited:
			output, _ := os.ReadFile(log)
			failure = &shell.Error{Args: command, Output: string(output), Err: status}
		default:
			pid, err = k.pid(ctx)
		}
		return err
	})
	return pid, errors.Join(err, failure)
}

func (k Keeper) stop(ctx context.Context) error {
	if pid, err := k.pid(ctx); err == nil {
		if err := unix.Kill(pid, unix.SIGKILL); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(filepath.Join(k.Dir, socketFile)), os.RemoveAll(filepath.Join(k.Dir, logFile)))
}

// pid asks the kernel who listens on the socket, so there is no record that could be damaged or stale.
func (k Keeper) pid(ctx context.Context) (int, error) {
	conn, err := k.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	var peerErr error
	err = raw.Control(func(fd uintptr) { peer, peerErr = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := errors.Join(err, peerErr); err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}

// connect names the directory by a descriptor, since a socket's path can have only 107 bytes.
func (k Keeper) connect(ctx context.Context) (*net.UnixConn, error) {
	dir, err := os.Open(k.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketFile)})
}
