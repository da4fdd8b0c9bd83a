//go:build !linux

package assembly

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/lifecycle"
)

// Only Linux has a driver that the others lack.

func systemDrivers(string) []lifecycle.NamedDriver { return nil }
func systemHelpers() []*cobra.Command              { return nil }
