//go:build linux

package native

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock/drydock/drivers/native/internal/keeper"
)

// The driver starts its helper binary in one of these roles.
const (
	roleInit = "init"
	roleKeep = "keep"
	roleCall = "call"
)

func (d Driver) helper(role string) []string { return append(slices.Clone(d.HelperCommand), role) }

// Help does the work of a process that the driver has started, with role as its last argument.
func (d Driver) Help(ctx context.Context, role string) error {
	switch role {
	case roleInit:
		return runInit()
	case roleKeep:
		return keeper.Serve(ctx, func(fn func() error) error { return inNetworkNamespace(networkFile, fn) })
	case roleCall:
		return d.serveCall(ctx)
	}
	return fmt.Errorf("the native driver has no helper %q", role)
}
