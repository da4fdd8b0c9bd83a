package assembly

import (
	"context"

	"github.com/drydock/drydock/internal/lifecycle/clusterfile"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// Change returns what the settings ask for. Given the path of a drydock.yaml, it lays them over that.
func Change(ctx context.Context, path *string, settings clusterfile.Settings) (change spec.Change, err error) {
	if path != nil {
		file, err := clusterfile.Read(*path)
		if err != nil {
			return change, err
		}
		settings = file.With(settings)
	}
	if settings.Driver != nil {
		driver, err := DriverName(*settings.Driver)
		if err != nil {
			return change, err
		}
		settings.Driver = &driver
	}
	change, err = settings.Change(ctx)
	change.Exact = path != nil
	return change, err
}
