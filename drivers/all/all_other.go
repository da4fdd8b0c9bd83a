//go:build !linux

package all

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/drivers"
)

// Only Linux has a system-specific driver, which is native.

func systemDrivers([]string) []drivers.Named { return nil }
func systemHelpers() []*cobra.Command        { return nil }
