//go:build !linux

package container

import "net/netip"

// hostRoutes returns nothing on these systems. The engine runs in a virtual machine, whose networks the
// host never sees.
func hostRoutes() ([]netip.Prefix, error) { return nil, nil }
