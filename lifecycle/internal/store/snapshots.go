package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/userns"
)

// SnapshotVersion is the format version of snapshot.json and of the directory that contains it.
const SnapshotVersion = 1

// MaxSnapshots limits the snapshots of a cluster.
const MaxSnapshots = 100

// Snapshot is a saved copy of a cluster. Its directory is laid out like the cluster's, and its content never changes.
type Snapshot struct {
	Name    string
	Created time.Time
	State   State
	// Disks holds the names of the nodes whose disks were copied.
	Disks     []string
	directory Cluster
}

// manifest is the content of snapshot.json. The state.json beside it is versioned separately.
type manifest struct {
	Version int       `json:"version"`
	Created time.Time `json:"created"`
	Disks   []string  `json:"disks"`
}

func (s Snapshot) manifestPath() string { return filepath.Join(s.directory.Dir, "snapshot.json") }

// DiskDir is the directory in which the driver keeps the copy of a node's disk.
func (s Snapshot) DiskDir(node string) string { return filepath.Join(s.directory.Dir, "disks", node) }

func (c Cluster) snapshotsDir() string { return filepath.Join(c.Dir, "snapshots") }

// isPartial reports whether name is that of a temporary directory for a snapshot that is being saved or deleted.
// partialSuffix is in the name of whatever atomicfile has not finished.
const partialSuffix = ".partial"

func isPartial(name string) bool { return strings.Contains(name, partialSuffix) }

// FindSnapshot checks the name, and reports whether there is such a snapshot.
func (c Cluster) FindSnapshot(name string) (exists bool, err error) {
	if !regexp.MustCompile(`^[a-z0-9]([a-z0-9._+-]{0,98}[a-z0-9])?$`).MatchString(name) || isPartial(name) {
		return false, fault.New(fault.BadInput, "%q is not a valid snapshot name", name).
			Advise("Use up to 100 lower-case letters and digits, with dots, dashes or underscores between them.")
	}
	names, err := c.Snapshots()
	return slices.Contains(names, name), err
}

// Snapshots lists the names of the cluster's snapshots.
func (c Cluster) Snapshots() ([]string, error) {
	names, err := directories(c.snapshotsDir())
	return slices.DeleteFunc(names, isPartial), err
}

func (c Cluster) existingSnapshot(name string) (dir string, err error) {
	exists, err := c.FindSnapshot(name)
	if err == nil && !exists {
		names, _ := c.Snapshots()
		err = fault.New(fault.BadInput, "the cluster %q has no snapshot %q", c.Name, name).Advise("It has: %s.", cmp.Or(strings.Join(names, ", "), "none"))
	}
	return filepath.Join(c.snapshotsDir(), name), err
}

// SaveSnapshot creates a snapshot atomically. It calls copyDisk for each node, with an empty directory to fill.
func (c Cluster) SaveSnapshot(ctx context.Context, name string, state State, nodes []string, copyDisk func(node, dir string) error) error {
	if err := os.MkdirAll(c.snapshotsDir(), 0o700); err != nil {
		return err
	}
	if err := c.removePartialSnapshots(ctx); err != nil {
		return err
	}
	err := atomicfile.MakeOnce(filepath.Join(c.snapshotsDir(), name), func(dir string) error {
		s := Snapshot{directory: Cluster{Dir: dir}}
		for _, node := range nodes {
			if err := os.MkdirAll(s.DiskDir(node), 0o700); err != nil {
				return err
			}
			if err := copyDisk(node, s.DiskDir(node)); err != nil {
				return err
			}
		}
		content, err := json.MarshalIndent(manifest{SnapshotVersion, time.Now().UTC(), nodes}, "", "  ")
		if err != nil {
			return err
		}
		if err := copyKeysAndImages(c, s.directory, state, nodes); err != nil {
			return err
		}
		if err := s.directory.Save(state); err != nil {
			return err
		}
		return writeWithBackup(s.manifestPath(), content)
	})
	// A partial snapshot is removed at once, since it may be what filled the disk.
	return errors.Join(err, c.removePartialSnapshots(context.WithoutCancel(ctx)))
}

// copyKeysAndImages copies the host keys, from which the nodes' identities derive, and the archives of loaded images.
func copyKeysAndImages(from, to Cluster, state State, nodes []string) error {
	for _, node := range nodes {
		found, err := readKey(from.hostKey(node))
		if err != nil {
			return err
		}
		if err := writeWithBackup(to.hostKey(node), found.pem); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(to.ArchivePath(""), 0o700); err != nil {
		return err
	}
	for _, archive := range state.Images {
		if err := atomicfile.MakeOnce(to.ArchivePath(archive.File), func(dest string) error {
			return atomicfile.LinkOrCopy(from.ArchivePath(archive.File), dest)
		}); err != nil {
			return err
		}
	}
	return nil
}

// Snapshot reads the named snapshot, and checks that all its files are present.
func (c Cluster) Snapshot(name string) (Snapshot, error) {
	dir, err := c.existingSnapshot(name)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Name: name, directory: Cluster{Dir: dir}}
	if err := s.read(); err != nil {
		return s, fault.New(fault.StateUnreadable, "cannot use the snapshot in %s: %w", dir, err).
			Advise("Put its files back, or remove it with 'drydock snapshot delete %s -p %s'.", name, c.Name)
	}
	return s, nil
}

func decodeManifest(content []byte) (m manifest, err error) {
	if err = json.Unmarshal(content, &m); m.Version > SnapshotVersion {
		err = fmt.Errorf("%w: it is format %d, and this drydock reads format %d", errFormat, m.Version, SnapshotVersion)
	} else if err == nil && len(m.Disks) == 0 {
		err = errors.New("it lists no disk")
	}
	return m, err
}

func (s *Snapshot) read() error {
	found, err := readWithBackup(s.manifestPath(), decodeManifest)
	if err != nil {
		return err
	}
	s.Created, s.Disks = found.Created, found.Disks
	s.State, err = readWithBackup(s.directory.statePath(), decode)
	for _, node := range s.Disks {
		if files, _ := os.ReadDir(s.DiskDir(node)); len(files) == 0 {
			return fmt.Errorf("the disk of %s is missing", node)
		}
		_, keyErr := readKey(s.directory.hostKey(node))
		err = errors.Join(err, keyErr)
	}
	for _, archive := range s.State.Images {
		_, archiveErr := os.Stat(s.directory.ArchivePath(archive.File))
		err = errors.Join(err, archiveErr)
	}
	return err
}

// RepairSnapshots rewrites each damaged file or backup of a snapshot from the other. Nothing else writes them again,
// so damage would add up until both were lost. The caller holds the cluster's lock.
func (c Cluster) RepairSnapshots() error {
	names, err := c.Snapshots()
	for _, name := range names {
		s := Snapshot{directory: Cluster{Dir: filepath.Join(c.snapshotsDir(), name)}}
		// One that is beyond repair, or is a later release's, is left as it is.
		if s.read() != nil {
			continue
		}
		err = errors.Join(err, repair(s.manifestPath(), decodeManifest), repair(s.directory.statePath(), decode))
		for _, node := range s.Disks {
			err = errors.Join(err, repair(s.directory.hostKey(node), ssh.ParsePrivateKey))
		}
	}
	return err
}

// RestoreKeysAndImages copies the snapshot's host keys and image archives back into the cluster's directory.
func (c Cluster) RestoreKeysAndImages(s Snapshot) error {
	return copyKeysAndImages(s.directory, c, s.State, s.Disks)
}

// DeleteSnapshot removes the named snapshot, even if it is damaged.
func (c Cluster) DeleteSnapshot(ctx context.Context, name string) error {
	dir, err := c.existingSnapshot(name)
	if err != nil {
		return err
	}
	if err := c.removePartialSnapshots(ctx); err != nil {
		return err
	}
	// It is renamed first, so that a partly removed snapshot is never listed.
	if err := os.Rename(dir, dir+partialSuffix); err != nil {
		return err
	}
	return c.removePartialSnapshots(ctx)
}

// DiscardPartial removes the incomplete archives and snapshots that killed commands have left. The caller holds the
// cluster's lock.
func (c Cluster) DiscardPartial(ctx context.Context, state State) error {
	return errors.Join(c.KeepArchives(state.Images), c.removePartialSnapshots(ctx))
}

func (c Cluster) removePartialSnapshots(ctx context.Context) error {
	// The disks of rootless nodes have directories that belong to subordinate IDs.
	return removeWhere(c.snapshotsDir(), isPartial, func(path string) error { return userns.RemoveAll(ctx, path) })
}
