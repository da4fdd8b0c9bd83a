package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/imagetar"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// imageSet is the loaded images that every node should have.
type imageSet struct {
	stored   store.Cluster
	archives []store.Archive
	// contents verifies an archive, once for all nodes, and returns every name in it.
	contents map[string]func(context.Context) ([]string, error)
}

func (c *cluster) imageSet(archives []store.Archive) imageSet {
	set := imageSet{stored: c.stored, archives: archives, contents: map[string]func(context.Context) ([]string, error){}}
	for _, archive := range archives {
		var (
			once  sync.Once
			names []string
			err   error
		)
		// One that is not in the state yet was verified as it was saved.
		isNew := !slices.ContainsFunc(c.state.Images, func(a store.Archive) bool { return a.File == archive.File })
		set.contents[archive.File] = func(ctx context.Context) ([]string, error) {
			once.Do(func() { names, err = set.read(ctx, archive, isNew) })
			return names, err
		}
	}
	return set
}

func (s imageSet) read(ctx context.Context, archive store.Archive, verified bool) ([]string, error) {
	file := s.stored.ArchivePath(archive.File)
	names, err := imagetar.Names(file)
	if err == nil && !verified {
		err = imagetar.Verify(ctx, file)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), s.unusable(archive, fault.StateUnreadable, err))
	}
	return fullNames(names)
}

func (s imageSet) unusable(archive store.Archive, reason fault.Reason, cause error) error {
	return fault.New(reason, "cannot use %s, the stored copy of %s: %w", s.stored.ArchivePath(archive.File), strings.Join(archive.Names, ", "), cause).
		Advise("Load the image again, or drop it with 'drydock image remove %s -p %s'.", archive.Names[0], s.stored.Name)
}

// sync keeps a note on the node of which archive each name came from.
func (s imageSet) sync(ctx context.Context, n *node.Node) error {
	notePath := path.Join(n.Data, "images.json")
	note, err := n.ReadFile(ctx, notePath)
	if err != nil || len(note)+len(s.archives) == 0 {
		return err
	}
	origins := map[string]string{}
	_ = json.Unmarshal(note, &origins) // Without it, all are loaded again.
	record := func(names []string, origin string) error {
		for _, name := range names {
			origins[name] = origin
		}
		note, err := json.Marshal(origins)
		if err == nil {
			_, err = n.SyncFile(ctx, notePath, note)
		}
		return err
	}
	if err := n.AwaitRuntime(ctx); err != nil {
		return err
	}
	present, err := n.Images(ctx)
	if err != nil {
		return err
	}
	for _, archive := range s.archives {
		if !slices.ContainsFunc(archive.Names, func(name string) bool { return origins[name] != archive.File || !present[name] }) {
			continue
		}
		// It brings the names that were replaced or removed since, too.
		names, err := s.contents[archive.File](ctx)
		if err != nil {
			return err
		}
		// An import that is interrupted may still finish on the node.
		if err := record(names, "unknown"); err != nil {
			return err
		}
		if err := n.LoadImage(ctx, s.stored.ArchivePath(archive.File)); err != nil {
			return s.unusable(archive, fault.Failed, err)
		}
		if err := record(names, archive.File); err != nil {
			return err
		}
	}
	wanted := imageNames(s.archives)
	for name := range origins {
		if !slices.Contains(wanted, name) {
			if err := n.RemoveImage(ctx, name); err != nil {
				return err
			}
			delete(origins, name)
		}
	}
	return record(nil, "")
}
