package assembly

import (
	"context"

	"github.com/drydock/drydock/internal/lifecycle/clusterfile"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// Change returns what the settings ask for. Given the path of a drydock.yaml, it lays
// them over that, and also returns the name that the file gives the cluster, if any.
func Change(ctx context.Context, path *string, settings clusterfile.Settings) (change spec.Change, name string, err error) {
	if path != nil {
		file, err := clusterfile.Read(*path)
		if err != nil {
			return change, "", err
		}
		settings = file.With(settings)
	}
	if settings.Driver != nil {
		driver, err := DriverName(*settings.Driver)
		if err != nil {
			return change, "", err
		}
		settings.Driver = &driver
	}
	change, err = settings.Change(ctx)
	change.Exact = path != nil
	return change, settings.Name, err
}
