package vmware

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// callTimeout is needed because "vmrun start" and "vmrun stop" can both hang.
const callTimeout = 5 * time.Minute

const installAdvice = "Install VMware Fusion 13.6 or Workstation 17.6, or later, or choose another driver."

func findBinary() (string, error) {
	candidates := []string{"vmrun"}
	switch runtime.GOOS {
	case "darwin":
		candidates = append(candidates, "/Applications/VMware Fusion.app/Contents/Library/vmrun")
	case "windows":
		for _, variable := range []string{"ProgramFiles(x86)", "ProgramFiles"} {
			candidates = append(candidates, filepath.Join(os.Getenv(variable), "VMware", "VMware Workstation", "vmrun.exe"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.HostUnsuitable, "vmrun is not on PATH, so VMware is not installed").Advise(installAdvice)
}

func vmrun(ctx context.Context, args ...string) (string, error) {
	binary, err := findBinary()
	if err != nil {
		return "", err
	}
	product := "ws"
	if runtime.GOOS == "darwin" {
		product = "fusion"
	}
	command := append([]string{binary, "-T", product}, args...)
	if runtime.GOOS != "windows" {
		// A start has been seen to fail under a strict umask. The guest's directory is private.
		command = append([]string{"/bin/sh", "-c", `umask 022; exec "$0" "$@"`}, command...)
	}
	// The output goes to a file instead of a pipe, because the VM's process inherits it and keeps writing.
	output, err := os.CreateTemp("", "drydock-vmrun")
	if err != nil {
		return "", err
	}
	defer func() { _ = output.Close(); _ = os.Remove(output.Name()) }()

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, detach.Attributes()
	runErr := cmd.Run()
	printed, err := os.ReadFile(output.Name())
	if err := errors.Join(runErr, err); err != nil {
		return "", &shell.Error{Args: append([]string{"vmrun"}, args...), Output: string(printed), Err: err}
	}
	return string(printed), nil
}

// listed reports whether the output of "list" names the file, under whatever path.
func listed(output, vmx string) (bool, error) {
	if !strings.Contains(output, "Total running VMs:") {
		return false, errors.New("vmrun list printed no list: " + output)
	}
	ours, err := os.Stat(vmx)
	if err != nil {
		return false, nil // What does not exist does not run.
	}
	for line := range strings.Lines(output) {
		if theirs, err := os.Stat(strings.TrimRight(line, "\r\n")); err == nil && os.SameFile(ours, theirs) {
			return true, nil
		}
	}
	return false, nil
}
