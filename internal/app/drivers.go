package assembly

import (
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/drivers/brought"
	"github.com/drydock/drydock/internal/drivers/container"
	"github.com/drydock/drydock/internal/drivers/none"
	"github.com/drydock/drydock/internal/drivers/qemu"
	"github.com/drydock/drydock/internal/drivers/ssh"
	"github.com/drydock/drydock/internal/drivers/virtualbox"
	"github.com/drydock/drydock/internal/drivers/vm"
	"github.com/drydock/drydock/internal/drivers/vmware"
	"github.com/drydock/drydock/internal/lifecycle"
)

const maxSlowdown = 100

// readSlowdown returns 0 if the user has set none.
func readSlowdown() (int, error) {
	text := os.Getenv("DRYDOCK_SLOWDOWN")
	slowdown, err := strconv.Atoi(text)
	if text != "" && (err != nil || slowdown < 1 || slowdown > maxSlowdown) {
		return 0, fault.New(fault.BadInput, "DRYDOCK_SLOWDOWN=%q is out of range", text).Advise("Give a whole number from 1 to %d.", maxSlowdown)
	}
	return slowdown, nil
}

// allDrivers is the one switch that picks drivers. The preferred one is first.
func allDrivers(self string, slowdown int) ([]lifecycle.NamedDriver, error) {
	var emulate bool
	if text := os.Getenv("DRYDOCK_QEMU_EMULATE"); text != "" {
		var err error
		if emulate, err = strconv.ParseBool(text); err != nil {
			return nil, fault.New(fault.BadInput, "DRYDOCK_QEMU_EMULATE=%q is neither true nor false", text).Advise("Give 1 or 0.")
		}
	}
	return append(systemDrivers(self),
		lifecycle.NamedDriver{Name: "docker", Driver: &container.Driver{Engine: container.Docker()}},
		lifecycle.NamedDriver{Name: "podman", Driver: &container.Driver{Engine: container.Podman()}},
		lifecycle.NamedDriver{Name: "qemu", Driver: vm.New(qemu.Backend{Emulate: emulate, SwitchCommand: []string{self, Helper, "switch"}}, slowdown)},
		lifecycle.NamedDriver{Name: "virtualbox", Driver: vm.New(virtualbox.Backend{}, slowdown)},
		lifecycle.NamedDriver{Name: "vmware", Driver: vm.New(vmware.Backend{}, slowdown)},
		lifecycle.NamedDriver{Name: "ssh", Driver: &brought.Driver{Way: ssh.Way{}}},
		lifecycle.NamedDriver{Name: "none", Driver: &brought.Driver{Way: none.Way{}}},
	), nil
}

// DriverName takes the spellings of other tools too.
func DriverName(text string) (string, error) {
	switch name := strings.ToLower(text); {
	case name == "vmwarefusion":
		return "vmware", nil
	case name == "hyperkit":
		return "", fault.New(fault.BadInput, "there is no hyperkit driver, since HyperKit is no longer maintained").
			Advise("Use --driver=qemu, which runs on the same Hypervisor framework, or virtualbox or vmware.")
	case name == "native" && runtime.GOOS != "linux":
		return "", fault.New(fault.BadInput, "the native driver runs only on Linux").Advise("Use docker, podman, qemu, virtualbox or vmware.")
	default:
		return name, nil
	}
}
