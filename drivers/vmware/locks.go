package vmware

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"github.com/drydock/drydock/drivers/internal/vm"
)

// clearLocks removes the disk locks whose owners have exited, and fails if one is still held. Call it only
// for a guest that is not running.
func clearLocks(guest vm.Guest) error {
	// Only disk locks matter. The VMware window locks the .vmx file while it shows the VM, which is harmless.
	for _, lock := range files(guest, "*.vmdk.lck/*.lck") {
		content, err := os.ReadFile(guest.Path(lock))
		if err != nil {
			return err
		}
		if pid, known := lockOwner(content); !known || alive(pid) {
			return fmt.Errorf("%s seems to be held; remove it if no VMware process has this VM open", guest.Path(path.Dir(lock)))
		}
		if err := os.RemoveAll(guest.Path(path.Dir(lock))); err != nil {
			return err
		}
	}
	return nil
}

// lockOwner reads the PID in the second field, which is PID-STARTTIME(PROGRAM).
func lockOwner(content []byte) (pid int, known bool) {
	match := regexp.MustCompile(`^\S+ (\d+)\b`).FindSubmatch(content)
	if match == nil {
		return 0, false
	}
	pid, err := strconv.Atoi(string(match[1]))
	return pid, err == nil && pid > 0
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	// On Windows, FindProcess succeeds only for a live process. Elsewhere, signal 0 tests for one without
	// affecting it.
	return runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
