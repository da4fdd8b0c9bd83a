package shell

import (
	"cmp"
	"os/exec"
	"runtime"
	"syscall"
)

// runWithParentDeathSignal has the kernel kill the command if this process dies, so that it cannot race
// with the next drydock command.
func runWithParentDeathSignal(cmd *exec.Cmd) error {
	// The signal is sent when the parent thread exits. The thread is locked so that no other goroutine can end it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return cmd.Run()
}
