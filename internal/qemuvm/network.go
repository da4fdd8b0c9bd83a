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
	// SwitchCommand runs a program that calls Serve with the directory appended to it.
	SwitchCommand []string
}

const switchTimeout = 20 * time.Second

// file lies beside Dir, which holds only VMs.
func (n Network) file(suffix string) string { return n.Dir + "." + suffix }

// running is held by the switch for as long as it lives.
func (n Network) running() string { return n.file("switch.lock") }

// decide is held while a switch is started and while one makes up its mind to
// end, so that no VM is left without one.
func (n Network) decide(ctx context.Context) (release func(), err error) {
	return lockfile.Acquire(ctx, n.file("lock"), func() {})
}

// Ensure starts the switch unless it runs. Call it once a VM listens.
func (n Network) Ensure(ctx context.Context) error {
	release, err := n.decide(ctx)
	if err != nil {
		return err
	}
	defer release()
	if lockfile.Held(n.running()) {
		return nil
	}
	exited, err := detach.Start(ctx, append(slices.Clone(n.SwitchCommand), n.Dir), n.Dir, n.file("switch.log"))
	if err != nil {
		return err
	}
	return wait.Waiter{Timeout: switchTimeout}.For(ctx, "the network switch", func(context.Context) error {
		select {
		case err := <-exited:
			said, _ := os.ReadFile(n.file("switch.log"))
			return fault.New(fault.Failed, "the network switch ended: %v\n%s", err, said)
		default:
		}
		if !lockfile.Held(n.running()) {
			return errors.New("it has not taken its lock")
		}
		return nil
	})
}

// settle returns when the switch has ended, unless a VM other than the one named needs it.
func (n Network) settle(ctx context.Context, name string) error {
	return wait.Waiter{Timeout: switchTimeout}.For(ctx, "the network switch to end", func(ctx context.Context) error {
		if !lockfile.Held(n.running()) || slices.ContainsFunc(n.names(), func(other string) bool {
			status, err := VM{n, other}.Status(ctx)
			return other != name && (status != "" || err != nil)
		}) {
			return nil
		}
		return errors.New("it still holds " + n.running())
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
