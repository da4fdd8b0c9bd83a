//go:build !linux

package all

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers"
)

// Only Linux has a driver that the others lack.

func systemDrivers([]string) []drivers.Named { return nil }
func systemHelpers() []*cobra.Command        { return nil }
