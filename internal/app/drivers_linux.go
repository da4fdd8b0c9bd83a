package assembly

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/drivers/native"
	"github.com/drydock/drydock/internal/lifecycle"
)

func systemDrivers(self string) []lifecycle.NamedDriver {
	return []lifecycle.NamedDriver{{Name: "native", Driver: native.Driver{InitCommand: []string{self, Helper, "init"}}}}
}

func systemHelpers() []*cobra.Command {
	return []*cobra.Command{{
		Use: "init", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return native.Init() },
	}}
}
