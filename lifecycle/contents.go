package lifecycle

import (
	"context"
	"fmt"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/images"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/internal/usermanifests"
	"github.com/drydock/drydock/lifecycle/spec"
)

// contents is what a drydock.yaml puts into a cluster. A start without a file has none, so it needs none of the user's
// files and undoes none of the user's edits.
type contents struct {
	// images holds only those that must be loaded.
	images  []images.Listed
	objects usermanifests.Objects
	// changes describes both, for a dry run.
	changes []string
}

// readContents reads and checks the images and manifests of a change. It changes nothing. before is nil for a new cluster.
func readContents(ctx context.Context, c, before *instance.Cluster, change spec.Change) (found contents, err error) {
	if !change.Exact {
		return found, nil
	}
	s := c.State.Spec
	if found.objects, err = usermanifests.Read(s.Manifests); err != nil {
		return found, err
	}
	// A local build may have fields that no release has.
	if s.Local.ID == "" {
		if err := found.objects.CheckFields(); err != nil {
			return found, err
		}
	}
	if found.images, err = images.Outdated(ctx, c.Store, c.State.Images, s.Images); err != nil {
		return found, err
	}
	for _, image := range found.images {
		found.changes = append(found.changes, "load "+image.Text)
	}
	objects, err := previewObjects(ctx, before, s, found.objects)
	found.changes = append(found.changes, objects...)
	return found, err
}

// previewObjects asks the API, if it runs and the change leaves it as it is.
func previewObjects(ctx context.Context, before *instance.Cluster, next spec.Spec, objects usermanifests.Objects) ([]string, error) {
	if objects == nil {
		return nil, nil
	}
	unknown := []string{fmt.Sprint("apply the objects of the manifests, ", len(objects), " in all")}
	if before == nil || before.Unfinished() || before.State.MayBePaused || !servesSameAPIs(before.State.Spec, next) {
		return unknown, nil
	}
	running, err := before.Running(ctx)
	if err != nil {
		return nil, err
	}
	config, _, apiErr := before.ReachAPI(ctx, before.ControlPlanesAmong(running))
	if apiErr != nil {
		return unknown, ctx.Err()
	}
	client, err := usermanifests.NewClient(config)
	if err != nil {
		return nil, err
	}
	return client.Preview(ctx, objects)
}

// servesSameAPIs also compares the addons, which may bring custom resources.
func servesSameAPIs(a, b spec.Spec) bool {
	return a.Release() == b.Release() && a.SameFor(spec.APIServer, b) && fmt.Sprint(a.Addons) == fmt.Sprint(b.Addons)
}

// fetchImages copies the images into the cluster's directory, and returns all the archives that the nodes should have.
// It returns nil if those are the stored ones.
func (w contents) fetchImages(ctx context.Context, c *instance.Cluster) (archives []store.Archive, err error) {
	if w.images == nil {
		return nil, nil
	}
	archives = c.State.Images
	err = c.Progress.Step("fetch images", func() error {
		for _, image := range w.images {
			if err := c.CheckHostSpace(); err != nil {
				return err
			}
			if archives, err = image.AddTo(ctx, c.Store, archives, noteOrigin(c, image.Source)); err != nil {
				return err
			}
		}
		return nil
	})
	return archives, err
}

// discardUnused removes the archives that the stored state does not name, whether or not the start succeeded.
func (w contents) discardUnused(ctx context.Context, stored store.Cluster) error {
	if w.images == nil {
		return nil
	}
	saved, err := stored.Load()
	if reason, _ := fault.Explain(err); reason == fault.NotFound {
		// The directory was made only for the images.
		return stored.Remove(context.WithoutCancel(ctx))
	} else if err != nil {
		return err
	}
	return stored.KeepArchives(saved.Images)
}
