package all

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native"
)

func systemDrivers(helper []string) []drivers.Named {
	return []drivers.Named{{Name: "native", Driver: native.Driver{InitCommand: append(slices.Clone(helper), "init")}}}
}

func systemHelpers() []*cobra.Command {
	return []*cobra.Command{{
		Use: "init", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return native.Init() },
	}}
}
