package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle"
	"github.com/drydock/drydock/lifecycle/spec"
)

type diagnosis struct {
	Drivers lifecycle.Verdicts `json:"drivers"`
	// Default is the driver that a new cluster would get, or "".
	Default string `json:"default"`
	// Image says why that driver's node image can be neither found nor built, or is "".
	Image string `json:"image"`
}

func (a *cli) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Say which drivers can run here, and why the others cannot; exit 1 if none can", Args: cobra.NoArgs,
		Example: "  drydock doctor\n  drydock doctor --driver=virtualbox --memory=8g",
	}
	driver := driverFlag(cmd, "check only this driver")
	memory := cmd.Flags().StringP("memory", "m", "", "check for nodes of this size")
	offline := cmd.Flags().Bool("offline", false, "check for a cluster that needs no way out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		change := spec.Change{Offline: offline}
		if cmd.Flags().Changed("memory") {
			change.Memory = memory
		}
		if change.Driver, err = driver(); err != nil {
			return err
		}
		var d diagnosis
		if d.Drivers, err = a.manager.Doctor(cmd.Context(), change); err != nil {
			return err
		}
		d.Default = d.Drivers.Best()
		if best, err := a.manager.Driver(d.Default); err == nil {
			if err := a.manager.Images.Check(cmd.Context(), best.Traits().Image); err != nil {
				_, advice := fault.Explain(err)
				d.Image = fmt.Sprintf("%v. %s", err, advice)
			}
		}
		if err := show(a, d, d.print); err != nil || d.Default != "" || (len(d.Drivers) == 1 && d.Drivers[0].Usable) {
			return err
		}
		return exit{code: 1}
	}
	return cmd
}

func (d diagnosis) print(w io.Writer) {
	fmt.Fprintln(w, "DRIVER\tUSABLE\tWHY")
	for _, v := range d.Drivers {
		usable, why := "yes", v.Caveat
		if v.Existing {
			why = "only with --driver, since it installs Kubernetes on a machine of yours"
		}
		if !v.Usable {
			usable, why = "no", strings.TrimSpace(v.Cause+"\n"+v.Advice)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", v.Name, usable, strings.ReplaceAll(why, "\n", "\n\t\t"))
	}
	if d.Default != "" && len(d.Drivers) > 1 {
		fmt.Fprintf(w, "\nA new cluster gets %s.\n", d.Default)
	}
	if d.Image != "" {
		fmt.Fprintf(w, "\nThere is no node image yet, and %s\n", d.Image)
	}
}
