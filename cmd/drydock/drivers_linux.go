package main

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers/native"
	"github.com/drydock/drydock/lifecycle"
)

func systemDrivers(self string) []lifecycle.NamedDriver {
	return []lifecycle.NamedDriver{{Name: "native", Driver: native.Driver{InitCommand: []string{self, "helper", "init"}}}}
}

func systemHelpers() []*cobra.Command {
	return []*cobra.Command{{
		Use: "init", Args: cobra.NoArgs,
		// A node has none of the user's environment, so there is no home to find.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(*cobra.Command, []string) error { return native.Init() },
	}}
}
