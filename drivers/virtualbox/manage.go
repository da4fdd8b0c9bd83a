package virtualbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/shell"
)

const installAdvice = "Install VirtualBox 6.1 to 7.2 from https://www.virtualbox.org, or choose another driver."

const (
	// callTimeout allows for converting a disk. A call can hang with its service.
	callTimeout = 10 * time.Minute
	// A session's lock outlasts its VM. Its code stands for lasting faults too, hence the limit.
	firstBackoff = 250 * time.Millisecond
	retryLimit   = time.Minute
)

func findProgram() (string, error) {
	candidates := []string{"VBoxManage"}
	switch runtime.GOOS {
	case "darwin":
		candidates = append(candidates, "/usr/local/bin/VBoxManage", "/Applications/VirtualBox.app/Contents/MacOS/VBoxManage")
	case "windows":
		dirs := slices.Concat(filepath.SplitList(os.Getenv("VBOX_INSTALL_PATH")), filepath.SplitList(os.Getenv("VBOX_MSI_INSTALL_PATH")))
		for _, dir := range append(dirs, filepath.Join(os.Getenv("ProgramFiles"), "Oracle", "VirtualBox")) {
			candidates = append(candidates, filepath.Join(dir, "VBoxManage.exe"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.HostUnsuitable, "VBoxManage is not on PATH, so VirtualBox is not installed").Advise(installAdvice)
}

// Runner makes one call of VBoxManage. A failure is a *shell.Error.
type Runner func(ctx context.Context, args ...string) (stdout string, err error)

func runProgram(ctx context.Context, args ...string) (string, error) {
	program, err := findProgram()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	var stdout, stderr bytes.Buffer
	// The service that a call starts may keep the pipes.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if err == nil && strings.Contains(stderr.String(), ": error: ") {
		err = errors.New("it reported an error and exited with 0")
	}
	if err != nil {
		err = &shell.Error{Args: cmd.Args, Output: stderr.String(), Err: err}
	}
	return strings.ReplaceAll(stdout.String(), "\r\n", "\n"), err
}

// says reports whether a failed call printed one of the texts. Messages may be
// translated; the names of codes never are.
func says(err error, texts ...string) bool {
	failed, ok := errors.AsType[*shell.Error](err)
	return ok && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(failed.Output, text) })
}

func passing(err error) bool {
	return says(err, "VBOX_E_INVALID_OBJECT_STATE", "VBOX_E_VM_ERROR", "E_ACCESSDENIED", "The object is not ready",
		"Failed to create the VirtualBox object")
}

// session is the sole right, among drydock's processes, to call VBoxManage about
// a guest. Even showvminfo locks a VM, and would make another call fail.
type session struct {
	Backend
	guest vm.Guest
	uuid  string
}

func (b Backend) with(ctx context.Context, guest vm.Guest, fn func(session) error) error {
	release, err := lockfile.Acquire(ctx, filepath.Join(guest.Dir, "..", "..", guest.Name+".lock"), func() {})
	if err != nil {
		return err
	}
	defer release()
	return fn(session{Backend: b, guest: guest, uuid: uuidOf(guest)})
}

func (b Backend) once(ctx context.Context, args ...string) (string, error) {
	if b.Run != nil {
		return b.Run(ctx, args...)
	}
	return runProgram(ctx, args...)
}

// output calls VBoxManage, again while it meets a lock.
func (b Backend) output(ctx context.Context, args ...string) (string, error) {
	limit := time.Now().Add(retryLimit)
	for pause := firstBackoff; ; pause = min(2*pause, 4*time.Second) {
		out, err := b.once(ctx, args...)
		if !passing(err) || time.Now().After(limit) {
			return out, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", errors.Join(ctx.Err(), err)
		}
	}
}

func (b Backend) run(ctx context.Context, args ...string) error {
	_, err := b.output(ctx, args...)
	return err
}
