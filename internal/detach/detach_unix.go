//go:build unix

package detach

import (
	"os"
	"syscall"
)

// Attributes keep the terminal's signals from a process.
func Attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Interrupt does to such a process what Ctrl-C would have done.
func Interrupt(p *os.Process) error { return p.Signal(os.Interrupt) }
