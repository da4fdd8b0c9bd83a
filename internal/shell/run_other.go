//go:build !linux

package shell

import "os/exec"

// runWithParentDeathSignal only runs the command, since no other kernel can end it with this process.
func runWithParentDeathSignal(cmd *exec.Cmd) error { return cmd.Run() }
