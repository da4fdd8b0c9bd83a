// Package detach starts processes that outlive the command that started them.
package detach

import (
	"context"
	"os"
	"os/exec"
)

// Start runs the command in dir, detached from the terminal, with its output in the file log. The channel
// receives the result if the command exits before this process does.
func Start(ctx context.Context, command []string, dir, log string) (exited <-chan error, err error) {
	output, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, output, output, Attributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- cmd.Wait() }()
	return result, nil
}
