package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/drivers/all"
)

// driverFlag adds --driver and its old spelling. The result is nil if it is left out.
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
