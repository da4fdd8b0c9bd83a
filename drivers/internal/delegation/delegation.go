// Package delegation checks the cgroup controllers that systemd delegates to the user of a rootless node.
package delegation

import (
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// Check returns an error if the list lacks a controller that the kubelet needs. systemd before 252 does not delegate cpu.
func Check(controllers []string) error {
	missing := slices.DeleteFunc([]string{"cpu", "memory", "pids"}, func(name string) bool { return slices.Contains(controllers, name) })
	if len(missing) == 0 {
		return nil
	}
	const dir = "/etc/systemd/system/user@.service.d"
	return fault.New(fault.HostUnsuitable, "systemd does not give your user these cgroup v2 controllers: %s", strings.Join(missing, ", ")).
		Advise(`Run this, then log out and in again: sudo mkdir -p %[1]s && printf '[Service]\nDelegate=cpu memory pids\n' | sudo tee %[1]s/drydock.conf && sudo systemctl daemon-reload`, dir)
}
