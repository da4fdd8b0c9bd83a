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

// clearLocks is for a guest that is not listed. It removes the locks whose
// owners are gone, and names one that is still held.
func clearLocks(guest vm.Guest) error {
	// The VMware window keeps the .vmx locked for as long as it shows the VM, and that hinders nothing.
	for _, lock := range files(guest, "*.vmdk.lck/*.lck") {
		content, err := os.ReadFile(guest.Path(lock))
		if err != nil {
			return err
		}
		if pid, known := lockOwner(content); !known || alive(pid) {
			return fmt.Errorf("%s seems to be held; remove it if no VMware program has this VM open", guest.Path(path.Dir(lock)))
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
	// On Windows, finding it is the proof. Elsewhere, signal 0 only asks.
	return runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
