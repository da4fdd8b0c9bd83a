//go:build unix

package detach

import (
	"os"
	"syscall"
)

// Attributes puts a process in a new session, so that it does not get the terminal's signals.
func Attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Interrupt sends a detached process SIGINT, as Ctrl-C would.
func Interrupt(p *os.Process) error { return p.Signal(os.Interrupt) }
