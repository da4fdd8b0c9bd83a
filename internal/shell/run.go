package shell

import (
	"bytes"
	"os/exec"
	"time"
)

// Run runs a command on the host and returns its standard output.
func Run(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// After a cancel, grandchildren may still hold the pipes.
	cmd.WaitDelay = 2 * time.Second
	if err := runTied(cmd); err != nil {
		return nil, &Error{Args: cmd.Args, Output: stdout.String() + stderr.String(), Err: err}
	}
	return stdout.Bytes(), nil
}
