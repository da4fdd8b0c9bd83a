package detach

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// Attributes gives a process its own hidden console, so that it survives when the user's is closed.
func Attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Interrupt kills a detached process, because Windows cannot send Ctrl-C to another console.
func Interrupt(p *os.Process) error { return p.Kill() }
