package main

import (
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/drivers/all"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/trace"
)

func nodeFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("node", "n", "", "the node's name, such as m02 (default: the first node)")
}

// withWaitTimeout adds --wait-timeout to a command.
func (a *cli) withWaitTimeout(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().DurationVar(&a.manager.WaitTimeout, "wait-timeout", 0, "the timeout for each wait, not for the whole command (default 3m, and longer on virtual machines or with DRYDOCK_SLOWDOWN)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("wait-timeout") && a.manager.WaitTimeout <= 0 {
			return fault.New(fault.BadInput, "--wait-timeout must be above zero").Advise("Give a duration such as 90s or 5m.")
		}
		return nil
	}
	return cmd
}

// withGracePeriod adds --grace-period to a command that may power nodes off.
func (a *cli) withGracePeriod(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Func("grace-period", "the longest `duration` that a pod gets to terminate when its node stops, such as 10s (default: the pod's terminationGracePeriodSeconds)", func(text string) error {
		// A bare number means seconds, as it does in kubectl's --grace-period.
		if _, err := strconv.Atoi(text); err == nil {
			text += "s"
		}
		limit, err := time.ParseDuration(text)
		if err != nil || limit < 0 {
			return errors.New("give a duration such as 10s or 2m, or 0 to kill the pods at once")
		}
		a.manager.MaxGrace = &limit
		return nil
	})
	return cmd
}

// driverFlag adds --driver and its alias --vm-driver. The returned function gives the driver's canonical name, or nil
// if the flag was not given.
func driverFlag(cmd *cobra.Command, usage string) func() (*string, error) {
	flags := cmd.Flags()
	value := flags.StringP("driver", "d", "", usage)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "vm-driver" {
			return "driver"
		}
		return pflag.NormalizedName(name)
	})
	return func() (*string, error) {
		if !flags.Changed("driver") {
			return nil, nil
		}
		name, err := all.Name(*value)
		return &name, err
	}
}

// withTrace adds --trace to a command. The file is written even if the command fails.
func withTrace(cmd *cobra.Command) *cobra.Command {
	path, run := cmd.Flags().String("trace", "", "write the timeline to this `file`, for Perfetto or chrome://tracing"), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("trace") {
			return run(cmd, args)
		}
		file, err := os.Create(*path)
		if err != nil {
			return fault.New(fault.BadInput, "--trace: %w", err).Advise("Give a file in a directory that you can write to.")
		}
		ctx, timeline := trace.Start(cmd.Context())
		cmd.SetContext(ctx)
		runErr := run(cmd, args)
		content, err := timeline.JSON()
		if err == nil {
			_, err = file.Write(content)
		}
		return errors.Join(runErr, err, file.Close())
	}
	return cmd
}
