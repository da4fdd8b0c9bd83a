// Package all lists every driver. It is the only package that imports them all.
package all

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/container"
	"github.com/drydock/drydock/drivers/internal/existing"
	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/drivers/none"
	"github.com/drydock/drydock/drivers/qemu"
	"github.com/drydock/drydock/drivers/ssh"
	"github.com/drydock/drydock/drivers/virtualbox"
	"github.com/drydock/drydock/drivers/vmware"
	"github.com/drydock/drydock/internal/fault"
)

// Drivers returns the drivers in order of preference. helper is the command line of the command under
// which HelperCommands are registered. A slowdown above 0 overrides the hypervisors' own.
func Drivers(helper []string, slowdown int) ([]drivers.Named, error) {
	var emulate bool
	if text := os.Getenv("DRYDOCK_QEMU_EMULATE"); text != "" {
		var err error
		if emulate, err = strconv.ParseBool(text); err != nil {
			return nil, fault.New(fault.BadInput, "DRYDOCK_QEMU_EMULATE=%q is neither true nor false", text).Advise("Give 1 or 0.")
		}
	}
	return append(systemDrivers(helper),
		drivers.Named{Name: "docker", Driver: &container.Driver{Engine: container.Docker()}},
		drivers.Named{Name: "podman", Driver: &container.Driver{Engine: container.Podman()}},
		drivers.Named{Name: "qemu", Driver: vm.New(qemu.Backend{Emulate: emulate, SwitchCommand: append(slices.Clone(helper), "switch")}, slowdown)},
		drivers.Named{Name: "virtualbox", Driver: vm.New(virtualbox.Backend{}, slowdown)},
		drivers.Named{Name: "vmware", Driver: vm.New(vmware.Backend{}, slowdown)},
		drivers.Named{Name: "ssh", Driver: &existing.Driver{Transport: ssh.Transport{}}},
		drivers.Named{Name: "none", Driver: &existing.Driver{Transport: none.Transport{}}},
	), nil
}

// HelperCommands returns the subcommands that drivers run as background processes, by executing drydock again.
func HelperCommands() []*cobra.Command {
	return append(systemHelpers(), &cobra.Command{
		Use: "switch DIR", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return qemu.ServeSwitch(cmd.Context(), args[0]) },
	})
}

// Name returns a driver's name as drydock spells it. It also takes minikube's spellings.
func Name(text string) (string, error) {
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
