package all

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native"
)

func systemDrivers(helper []string) []drivers.Named {
	return []drivers.Named{{Name: "native", Driver: native.Driver{HelperCommand: append(slices.Clone(helper), "native")}}}
}

func systemHelpers() []*cobra.Command {
	return []*cobra.Command{{
		Use: "native ROLE", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The helper starts further ones as it was started itself.
			return native.Driver{HelperCommand: os.Args[:len(os.Args)-1]}.Help(cmd.Context(), args[0])
		},
	}}
}
