package cluster

import (
	"context"

	"github.com/drydock/drydock/internal/app"
	"github.com/drydock/drydock/lifecycle/config"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Options correspond to the flags of "drydock start". A zero field keeps the stored value, or takes the default.
type Options struct {
	// File is the path of a drydock.yaml, which supports every setting. The other fields override it, and its name key is
	// ignored.
	File   string
	Driver string
	Nodes  int
	Addons []string
	// ExtraConfig holds COMPONENT.KEY=VALUE.
	ExtraConfig []string
	Offline     bool
}

func (o Options) change(ctx context.Context) (spec.Change, error) {
	return app.Change(ctx, config.UnlessZero(o.File), config.Settings{
		Driver: config.UnlessZero(o.Driver), Nodes: config.UnlessZero(o.Nodes), Offline: config.UnlessZero(o.Offline),
		Addons: o.Addons, ExtraConfig: o.ExtraConfig,
	})
}
