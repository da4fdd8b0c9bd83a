package qemuvm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/wait"
)

// Network joins the VMs in the directories of Dir, through a switch process that
// runs while any of them does. Its sockets are files, so it needs no root and
// is closed to other users.
type Network struct {
	Dir string
	// SwitchCommand is the command line of a binary that calls Serve. The directory is appended as its last argument.
	SwitchCommand []string
}

const switchTimeout = 20 * time.Second

// file returns the path of one of the network's own files. They are beside Dir, which holds only VMs.
func (n Network) file(suffix string) string { return n.Dir + "." + suffix }

// switchLockPath returns the lock file that the switch holds for as long as it runs.
func (n Network) switchLockPath() string { return n.file("switch.lock") }

// lockSwitch takes the lock that is held while a switch is started and while one decides to exit, so that
// no VM is left without a switch.
func (n Network) lockSwitch(ctx context.Context) (release func(), err error) {
	return lockfile.Acquire(ctx, n.file("lock"), func() {})
}

// Ensure starts the switch unless it runs. Call it once a VM listens.
func (n Network) Ensure(ctx context.Context) error {
	release, err := n.lockSwitch(ctx)
	if err != nil {
		return err
	}
	defer release()
	if lockfile.Held(n.switchLockPath()) {
		return nil
	}
	exited, err := detach.Start(ctx, append(slices.Clone(n.SwitchCommand), n.Dir), n.Dir, n.file("switch.log"))
	if err != nil {
		return err
	}
	return wait.Waiter{Timeout: switchTimeout}.For(ctx, "the network switch", func(context.Context) error {
		select {
		case err := <-exited:
			output, _ := os.ReadFile(n.file("switch.log"))
			return fault.New(fault.Failed, "the network switch ended: %v\n%s", err, output)
		default:
		}
		if !lockfile.Held(n.switchLockPath()) {
			return errors.New("it has not taken its lock")
		}
		return nil
	})
}

// awaitSwitchExit waits for the switch to exit, unless a VM other than the named one still needs it.
func (n Network) awaitSwitchExit(ctx context.Context, name string) error {
	return wait.Waiter{Timeout: switchTimeout}.For(ctx, "the network switch to end", func(ctx context.Context) error {
		if !lockfile.Held(n.switchLockPath()) || slices.ContainsFunc(n.names(), func(other string) bool {
			status, err := VM{n, other}.Status(ctx)
			return other != name && (status != "" || err != nil)
		}) {
			return nil
		}
		return errors.New("it still holds " + n.switchLockPath())
	})
}

// names lists the VMs that may be listening.
func (n Network) names() []string {
	entries, _ := os.ReadDir(n.Dir) // A directory that is gone has no VMs.
	var names []string
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(n.Dir, entry.Name(), networkSocket)); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}
