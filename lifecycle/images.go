package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/imagetar"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// MaxImages limits the names of loaded images.
const MaxImages = 1000

// ImageSource is where the user has an image.
type ImageSource = imagetar.Source

// LoadImage gives every node an image, those that are stopped or added later too, and returns its names.
func (m *Manager) LoadImage(ctx context.Context, name string, source ImageSource) (names []string, err error) {
	if err := source.Check(); err != nil {
		return nil, err
	}
	err = m.changeImages(ctx, name, "load image", func(c *cluster) ([]store.Archive, error) {
		archive := store.Archive{File: strings.ToLower(rand.Text()) + ".tar"}
		file := c.stored.ArchivePath(archive.File)
		if err := cmp.Or(m.checkSpace(), os.MkdirAll(filepath.Dir(file), 0o700)); err != nil {
			return nil, err
		}
		if err := source.Save(ctx, file, func(origin string) { m.Progress.Note("taking %s from %s", source.Text, origin) }); err != nil {
			return nil, err
		}
		if names, err = imagetar.Names(file); err != nil {
			return nil, err
		}
		if archive.Names, err = fullNames(names); err != nil {
			return nil, err
		}
		archives := append(store.WithoutImages(c.state.Images, archive.Names), archive)
		if len(imageNames(archives)) > MaxImages {
			return nil, fault.New(fault.BadInput, "a cluster keeps at most %d loaded images", MaxImages).Advise("Drop some with 'drydock image remove'.")
		}
		return archives, nil
	})
	return names, err
}

// RemoveImage takes a loaded image from every node, and frees its room on the host.
func (m *Manager) RemoveImage(ctx context.Context, name, image string) error {
	full, err := imagetar.FullName(image)
	if err != nil {
		return err
	}
	return m.changeImages(ctx, name, "remove image", func(c *cluster) ([]store.Archive, error) {
		if !slices.Contains(imageNames(c.state.Images), full) {
			return nil, fault.New(fault.BadInput, "%s is not among the loaded images", full).Advise("See 'drydock image list -p %s'.", name)
		}
		return store.WithoutImages(c.state.Images, []string{full}), nil
	})
}

// LoadedImages lists what every node is given.
func (m *Manager) LoadedImages(name string) ([]string, error) {
	c, err := m.open(name)
	if err != nil {
		return nil, err
	}
	return imageNames(c.state.Images), nil
}

func imageNames(archives []store.Archive) []string {
	names := []string{}
	for _, archive := range archives {
		names = append(names, archive.Names...)
	}
	slices.Sort(names)
	return names
}

func fullNames(names []string) (full []string, err error) {
	for _, name := range names {
		one, err := imagetar.FullName(name)
		if err != nil {
			return nil, err
		}
		full = append(full, one)
	}
	return full, nil
}

// changeImages saves the change only once the running nodes have taken it, so that a bad archive cannot fail later starts.
func (m *Manager) changeImages(ctx context.Context, name, step string, edit func(*cluster) ([]store.Archive, error)) error {
	return m.alter(ctx, name, func(c *cluster) error {
		found, err := c.inspect(ctx, c.state.Spec.Nodes)
		if err != nil {
			return err
		}
		if found[spec.FirstNode].State == drivers.Unreachable {
			return c.checkFirstRuns(found)
		}
		err = c.Progress.Step(step, func() error {
			archives, err := edit(c)
			if err != nil {
				return err
			}
			images := c.imageSet(archives)
			if err := onEach(ctx, found.running(), c.awake, func(ctx context.Context, n *node.Node) error {
				return m.blameSpace(ctx, []*node.Node{n}, images.sync(ctx, n))
			}); err != nil {
				return err
			}
			c.state.Images = archives
			return c.save()
		})
		// As it is stored, whichever way that went.
		saved, loadErr := c.stored.Load()
		if loadErr != nil {
			return cmp.Or(err, loadErr)
		}
		return errors.Join(err, c.stored.KeepArchives(saved.Images))
	})
}
