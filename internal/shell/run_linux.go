package shell

import (
	"cmp"
	"os/exec"
	"runtime"
	"syscall"
)

// runTied has the kernel end the command if this process is killed, so that it cannot race the next one.
func runTied(cmd *exec.Cmd) error {
	// The kernel takes the thread for the parent, and an unlocked one may be ended by another goroutine.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return cmd.Run()
}
