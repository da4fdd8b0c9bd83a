package detach

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// Attributes give a process a hidden console of its own, so that it survives the user's.
func Attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Interrupt ends such a process. Windows cannot send Ctrl-C to another console.
func Interrupt(p *os.Process) error { return p.Kill() }
