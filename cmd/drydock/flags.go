package main

import (
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle"
)

// waiting gives a command --wait-timeout.
func (a *cli) waiting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().DurationVar(&a.manager.WaitTimeout, "wait-timeout", 0, "the longest that any one wait may take (default: 3m times the driver's slowdown)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("wait-timeout") && a.manager.WaitTimeout <= 0 {
			return fault.New(fault.BadInput, "--wait-timeout must be above zero").Advise("Give a duration such as 90s or 5m.")
		}
		return nil
	}
	return cmd
}

// stopping gives --grace-period to a command that may power nodes off.
func (a *cli) stopping(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Func("grace-period", "the longest `duration` that a pod gets to end if its node stops, such as 10s (default: the pod's own)", func(text string) error {
		// kubectl's flag of this name takes seconds.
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

// changed is the result of every command that changes a cluster and leaves it in place.
type changed struct {
	lifecycle.Status
	Steps []progress.Timing `json:"steps"`
}

func (a *cli) showChanged(status lifecycle.Status, err error) error {
	if err != nil {
		return err
	}
	return show(a, changed{status, a.manager.Progress.Timings()}, func(w io.Writer) { printStatus(w, status) })
}
