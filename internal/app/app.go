// Package app puts the manager together with its drivers and the processes that it starts for itself.
package app

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers/all"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/lifecycle"
)

// Helper is the first argument with which the manager starts the present program again.
const Helper = "helper"

// Equip completes a manager that has its Progress, and perhaps its Home. The program must have HelperCommand.
func Equip(m *lifecycle.Manager) error {
	if m.Home == "" {
		home, err := userdirs.Home()
		if err != nil {
			return err
		}
		m.Home = home
	}
	cache, err := userdirs.Cache()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if m.Slowdown, err = readSlowdown(); err != nil {
		return err
	}
	if m.Drivers, err = all.Drivers([]string{self, Helper}, m.Slowdown); err != nil {
		return err
	}
	m.Images = nodeimage.NewBuilder(cache, m.Progress)
	m.DaemonCommand = func(cluster string) []string { return []string{self, Helper, "forward", m.Home, cluster} }
	return nil
}

// HelperCommand holds the processes that the manager starts for itself.
func HelperCommand() *cobra.Command {
	helper := cmdline.Group(Helper, "Processes that drydock starts for itself", append(all.HelperCommands(), &cobra.Command{
		Use: "forward HOME CLUSTER", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			m := lifecycle.Manager{Home: filepath.Clean(args[0]), Progress: progress.New(cmd.ErrOrStderr(), 0)}
			if err := Equip(&m); err != nil {
				return err
			}
			return m.ServeDaemon(cmd.Context(), args[1])
		},
	})...)
	helper.Hidden = true
	// In place of the program's own: a node's init has none of the user's environment.
	helper.PersistentPreRun = func(*cobra.Command, []string) {}
	return helper
}

// readSlowdown returns 0 if the user has set none.
func readSlowdown() (int, error) {
	const most = 100
	text := os.Getenv("DRYDOCK_SLOWDOWN")
	slowdown, err := strconv.Atoi(text)
	if text != "" && (err != nil || slowdown < 1 || slowdown > most) {
		return 0, fault.New(fault.BadInput, "DRYDOCK_SLOWDOWN=%q is out of range", text).Advise("Give a whole number from 1 to %d.", most)
	}
	return slowdown, nil
}
