//go:build !linux

package shell

import "os/exec"

// runTied only runs the command, since no other kernel can end it with this process.
func runTied(cmd *exec.Cmd) error { return cmd.Run() }
