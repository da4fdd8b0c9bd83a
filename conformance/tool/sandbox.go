package tool

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/internal/shell"
)

// Sandbox confines a tool to one cluster, one state directory and one kubeconfig,
// and records every command. The suite makes it, and an adapter only reads its fields.
type Sandbox struct {
	// Cluster names the cluster. The specs use the kubeconfig context whose name contains it, or else the current one.
	Cluster string
	Driver  string
	// Machines are those that a Remote driver may have.
	Machines []Machine
	// Features are what the tool declared, once it has.
	Features []Feature
	// Dir is private to the sandbox.
	Dir string
	// Folder, if set, is where in Dir the state and the kubeconfig are.
	Folder string
	// MoreKubeconfigs follow Kubeconfig in KUBECONFIG.
	MoreKubeconfigs []string
	// Env is added to the environment of every command.
	Env []string
	// Transcript, if set, gets each command with its output.
	Transcript io.Writer
	// Progress, if set, gets each command's standard error as it is written.
	Progress io.Writer
}

// Machine is a machine of the user's.
type Machine struct {
	// Address is USER@HOST:PORT with the private Key's file, or an alias in the ssh_config at Config.
	Address, Key, Config string
}

// StateDir is where an adapter must make its tool keep state.
func (s *Sandbox) StateDir() string { return filepath.Join(s.Dir, s.Folder, "state") }

// Kubeconfig is the first of Kubeconfigs.
func (s *Sandbox) Kubeconfig() string { return filepath.Join(s.Dir, s.Folder, "kubeconfig") }

// Kubeconfigs are the only ones that the tool and the specs see.
func (s *Sandbox) Kubeconfigs() []string {
	return append([]string{s.Kubeconfig()}, s.MoreKubeconfigs...)
}

// Mark is a variable that every process which the sandbox starts has, and passes on to its own.
func (s *Sandbox) Mark() string { return "CONFORMANCE_SANDBOX=" + s.Dir }

// CommandError is a command that failed.
type CommandError struct {
	Command string
	// Output is everything that the user would have seen.
	Output string
	Err    error
}

func (e *CommandError) Error() string {
	return fmt.Sprintf("%s: %v\n%s", e.Command, e.Err, shell.Tail(e.Output, 20))
}

func (e *CommandError) Unwrap() error { return e.Err }

// Unwatched is for the questions that an adapter asks before the command that does the work, which a spec may kill.
func Unwatched(ctx context.Context) context.Context { return procwatch.Off(ctx) }

// Run runs a program with more variables, and returns its standard output even if it fails.
func (s *Sandbox) Run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(append(cmd.Environ(), s.Env...), env...)
	// Without the second, a client with no kubeconfig would turn to the cluster that CI runs in.
	cmd.Env = append(cmd.Env, "KUBECONFIG="+strings.Join(s.Kubeconfigs(), string(os.PathListSeparator)), "KUBERNETES_SERVICE_HOST=", s.Mark())
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if s.Progress != nil {
		cmd.Stderr = io.MultiWriter(&stderr, s.Progress)
	}
	// As a user would end it, and by force if it lingers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second

	began := time.Now()
	err := procwatch.Run(ctx, cmd)
	// Standard error last, since a message shows the end and the cause is there.
	line, output := shell.Join(cmd.Args...), stdout.String()+stderr.String()
	if s.Transcript != nil {
		_, _ = fmt.Fprintf(s.Transcript, "%s $ %s\n%s\n[%v after %.1fs]\n\n",
			began.Format("15:04:05.000"), line, strings.TrimSpace(output), cmd.ProcessState, time.Since(began).Seconds())
	}
	if err != nil {
		return stdout.String(), &CommandError{Command: line, Output: output, Err: err}
	}
	return stdout.String(), nil
}
