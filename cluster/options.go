package cluster

import (
	"context"

	"github.com/drydock/drydock/internal/assembly"
	"github.com/drydock/drydock/internal/lifecycle/clusterfile"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// Options mean what the flags of "drydock start" do. A zero field keeps the stored value, or takes the default.
type Options struct {
	// File is the path of a drydock.yaml, which can say all the rest. The other fields are laid over it, and its name is not used.
	File   string
	Driver string
	Nodes  int
	Addons []string
	// ExtraConfig holds COMPONENT.KEY=VALUE.
	ExtraConfig []string
	Offline     bool
}

func (o Options) change(ctx context.Context) (spec.Change, error) {
	settings := clusterfile.Settings{Driver: given(o.Driver), Nodes: given(o.Nodes), Offline: given(o.Offline), Addons: o.Addons, ExtraConfig: o.ExtraConfig}
	if o.File != "" {
		file, err := clusterfile.Read(o.File)
		if err != nil {
			return spec.Change{}, err
		}
		settings = file.With(settings)
	}
	if settings.Driver != nil {
		name, err := assembly.DriverName(*settings.Driver)
		if err != nil {
			return spec.Change{}, err
		}
		settings.Driver = &name
	}
	change, err := settings.Change(ctx)
	change.Exact = o.File != ""
	return change, err
}

func given[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
