package app

import (
	"context"

	"github.com/drydock/drydock/drivers/all"
	"github.com/drydock/drydock/lifecycle/config"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Change converts settings to a spec.Change. If path is not nil, it names a drydock.yaml that the settings override.
func Change(ctx context.Context, path *string, settings config.Settings) (change spec.Change, err error) {
	if path != nil {
		file, err := config.Read(*path)
		if err != nil {
			return change, err
		}
		settings = file.With(settings)
	}
	if settings.Driver != nil {
		driver, err := all.Name(*settings.Driver)
		if err != nil {
			return change, err
		}
		settings.Driver = &driver
	}
	change, err = settings.Change(ctx)
	change.Exact = path != nil
	return change, err
}
