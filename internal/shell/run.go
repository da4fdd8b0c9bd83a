package shell

import (
	"bytes"
	"os/exec"
	"time"
)

// Run runs a command on the host and returns its standard output, unless cmd.Stdout is already set. A
// failure is an *Error.
func Run(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	// After a cancel, grandchildren may still hold the pipes.
	cmd.WaitDelay = 2 * time.Second
	if err := runWithParentDeathSignal(cmd); err != nil {
		return nil, &Error{Args: cmd.Args, Output: stdout.String() + stderr.String(), Err: err}
	}
	return stdout.Bytes(), nil
}
