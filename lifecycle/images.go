package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/converge"
	"github.com/drydock/drydock/lifecycle/internal/images"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// MaxImages limits the names of loaded images.
const MaxImages = images.Max

// ImageSource is where the user has an image.
type ImageSource = images.Source

// LoadImage gives every node the images, those that are stopped or added later too, and returns their names.
// It reads and verifies all the sources before it changes any node.
func (m *Manager) LoadImage(ctx context.Context, name string, sources ...ImageSource) (names []string, err error) {
	if err := images.CheckCount(len(sources)); err != nil {
		return nil, err
	}
	for _, source := range sources {
		if err := source.Check(); err != nil {
			return nil, err
		}
	}
	err = m.changeImages(ctx, name, "load image", func(c *instance.Cluster) ([]store.Archive, error) {
		archives := c.State.Images
		for _, source := range sources {
			if err := c.CheckHostSpace(); err != nil {
				return nil, err
			}
			more, spelled, err := source.AddTo(ctx, c.Store, archives, noteOrigin(c, source))
			if err != nil {
				return nil, err
			}
			names, archives = append(names, spelled...), more
		}
		return archives, nil
	})
	return names, err
}

func noteOrigin(c *instance.Cluster, source ImageSource) func(string) {
	return func(origin string) { c.Progress.Note("taking %s from %s", source, origin) }
}

// RemoveImage takes a loaded image from every node, and frees its room on the host.
func (m *Manager) RemoveImage(ctx context.Context, name, image string) error {
	full, err := images.NamesOf(image)
	if err != nil {
		return err
	}
	return m.changeImages(ctx, name, "remove image", func(c *instance.Cluster) ([]store.Archive, error) {
		if !slices.Contains(images.NamesIn(c.State.Images), full[0]) {
			return nil, fault.New(fault.BadInput, "%s is not among the loaded images", full[0]).Advise("See 'drydock image list -p %s'.", name)
		}
		return store.WithoutImages(c.State.Images, full), nil
	})
}

// LoadedImages lists what every node is given.
func (m *Manager) LoadedImages(name string) ([]string, error) {
	c, err := m.open(name)
	if err != nil {
		return nil, err
	}
	return images.NamesIn(c.State.Images), nil
}

// changeImages saves the change only once the running nodes have taken it, so that a bad archive cannot fail later starts.
func (m *Manager) changeImages(ctx context.Context, name, step string, edit func(*instance.Cluster) ([]store.Archive, error)) error {
	return m.withDisks(ctx, name, func(c *instance.Cluster) error {
		found, err := c.Inspect(ctx, c.State.Spec.Nodes)
		if err != nil {
			return err
		}
		if found[spec.FirstNode].State == drivers.Unreachable {
			return c.CheckFirstRuns(found)
		}
		err = c.Progress.Step(step, func() error {
			archives, err := edit(c)
			if err != nil {
				return err
			}
			// An archive that is not in the state yet was verified as it was saved.
			var verified []string
			for _, archive := range archives {
				if !slices.ContainsFunc(c.State.Images, func(stored store.Archive) bool { return stored.File == archive.File }) {
					verified = append(verified, archive.File)
				}
			}
			loaded := images.NewSet(c.Store, archives, verified...)
			if err := instance.OnEach(ctx, found.Running(), c.ConnectUnpaused, func(ctx context.Context, n *node.Node) error {
				err := loaded.Sync(ctx, n)
				if err == nil {
					err = converge.SyncRegistries(ctx, c, n, loaded)
				}
				return c.BlameSpace(ctx, []*node.Node{n}, err)
			}); err != nil {
				return err
			}
			c.State.Images = archives
			return c.Save()
		})
		// Whether or not the change was saved, only the archives that the stored state names are kept.
		saved, loadErr := c.Store.Load()
		if loadErr != nil {
			return cmp.Or(err, loadErr)
		}
		return errors.Join(err, c.Store.KeepArchives(saved.Images))
	})
}
