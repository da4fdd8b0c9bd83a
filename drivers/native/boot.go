//go:build linux

package native

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
)

const consoleLog = "console.log"

// powerOn starts the node's init in new namespaces. That waits for its configuration, which is sent last, so it exits
// by itself if the boot is interrupted before then.
func (d Driver) powerOn(ctx context.Context, m drivers.Machine, boot drivers.Boot, user int) error {
	if err := recordMounts(m, boot.Mounts); err != nil {
		return err
	}
	console, err := os.OpenFile(filepath.Join(m.NodeDir(), consoleLog), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	failure, failureOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer failure.Close()
	defer failureOut.Close()

	// The node outlives this call, and takes nothing from the user's environment.
	command := d.helper(roleInit)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Env = []string{}
	cmd.Dir = m.NodeDir()
	cmd.Stdout, cmd.Stderr = console, failureOut
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWNET,
	}
	configOut, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer configOut.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = failureOut.Close()
	go func() { _ = cmd.Wait() }()
	pid := cmd.Process.Pid

	group, err := cgroup.Plan(ctx, m, pid, user)
	if err != nil {
		return err
	}
	if err := recordProcess(recordPath(m), pid, group); err != nil {
		return err
	}
	if err := group.Create(ctx, pid); err != nil {
		return err
	}
	if err := group.Limit(ctx, m); err != nil {
		return err
	}
	if err := joinNetwork(ctx, m, pid); err != nil {
		return err
	}
	if err := json.NewEncoder(configOut).Encode(initConfig{
		Name: m.Name, Address: nodeAddress(m).Addr(), Identity: boot.Identity, Mounts: boot.Mounts, Hierarchies: group.Hierarchies, Rootless: user != 0,
	}); err != nil {
		return err
	}

	// The image's init closes its standard error when it becomes systemd.
	defer context.AfterFunc(ctx, func() { _ = failure.Close() })()
	message, err := io.ReadAll(failure)
	if len(message) > 0 {
		return errors.New(string(message))
	}
	return errors.Join(ctx.Err(), err)
}
