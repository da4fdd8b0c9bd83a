// Package assembly puts the manager together with its drivers and the processes that it starts for itself.
package assembly

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/base/cli"
	"github.com/drydock/drydock/internal/base/progress"
	"github.com/drydock/drydock/internal/base/userdirs"
	"github.com/drydock/drydock/internal/drivers/qemu"
	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/lifecycle"
)

// Helper is the first argument with which the manager starts the present program again.
const Helper = "helper"

// Equip completes a manager that has its Progress, and perhaps its Home. The program must have HelperCommand.
func Equip(m *lifecycle.Manager) error {
	var homeErr error
	if m.Home == "" {
		m.Home, homeErr = userdirs.Home()
	}
	cache, cacheErr := userdirs.Cache()
	self, selfErr := os.Executable()
	slowdown, slowdownErr := readSlowdown()
	drivers, driversErr := allDrivers(self, slowdown)
	m.Images, m.Drivers, m.Slowdown = nodeimage.NewBuilder(cache, m.Progress), drivers, slowdown
	m.ForwardCommand = func(cluster string) []string { return []string{self, Helper, "forward", m.Home, cluster} }
	return cmp.Or(homeErr, cacheErr, selfErr, slowdownErr, driversErr)
}

// HelperCommand holds the processes that the manager starts for itself.
func HelperCommand() *cobra.Command {
	helper := cli.Group(Helper, "Processes that drydock starts for itself", append(systemHelpers(), &cobra.Command{
		Use: "switch DIR", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return qemu.ServeSwitch(cmd.Context(), args[0]) },
	}, &cobra.Command{
		Use: "forward HOME CLUSTER", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			m := lifecycle.Manager{Home: filepath.Clean(args[0]), Progress: progress.New(cmd.ErrOrStderr(), 0)}
			if err := Equip(&m); err != nil {
				return err
			}
			return m.ServePorts(cmd.Context(), args[1])
		},
	})...)
	helper.Hidden = true
	// In place of the program's own: a node's init has none of the user's environment.
	helper.PersistentPreRun = func(*cobra.Command, []string) {}
	return helper
}
