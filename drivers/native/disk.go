//go:build linux

package native

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/shell"
)

// A node's disk is an overlay on the cluster's image, and a plain directory for /var.
const (
	imageDir = "image"
	// rootDir is in imageDir.
	rootDir = "root"

	upperDir = "upper"
	workDir  = "work"
	// varDir is created last and removed first, so its presence means that the disk is complete.
	varDir = "var"
)

// checkStorage refuses file systems that cannot hold an overlay's upper layer.
func checkStorage(dir string) error {
	var stat unix.Statfs_t
	for unix.Statfs(dir, &stat) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if slices.Contains([]int64{unix.OVERLAYFS_SUPER_MAGIC, unix.NFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC}, stat.Type) {
		return fault.New(fault.HostUnsuitable, "%s is on overlayfs, NFS or eCryptfs, which cannot hold a node's disk", dir).
			Advise("Set DRYDOCK_HOME to a directory on a local file system such as ext4, XFS or Btrfs.")
	}
	return nil
}

// checkOwner keeps root from booting a rootless cluster, whose files would then have owners that its user cannot map.
func checkOwner(m drivers.Machine) error {
	var stat unix.Stat_t
	if unix.Stat(filepath.Join(m.Dir, imageDir, rootDir), &stat) == nil && stat.Uid != 0 {
		return fault.New(fault.HostUnsuitable, "the nodes in %s belong to the user with ID %d", m.Dir, stat.Uid).Advise("Run the command as that user.")
	}
	return nil
}

func ensureDisk(ctx context.Context, m drivers.Machine, image imageform.Image) error {
	shared, err := ensureImage(ctx, m, image)
	if err != nil {
		return err
	}
	for _, dir := range []string{upperDir, workDir} {
		if err := os.MkdirAll(filepath.Join(m.NodeDir(), dir), 0o700); err != nil {
			return err
		}
	}
	// The upper directory's mode is that of the node's "/".
	if err := os.Chmod(filepath.Join(m.NodeDir(), upperDir), 0o755); err != nil {
		return err
	}
	return atomicfile.MakeOnce(filepath.Join(m.NodeDir(), varDir), func(dest string) error {
		return cloneVar(ctx, filepath.Join(shared, rootDir), dest, readImmutable(shared))
	})
}

// ensureImage gives the cluster its own links to the image's files, so that it
// depends neither on the cache nor on the drydock release that made it.
func ensureImage(ctx context.Context, m drivers.Machine, image imageform.Image) (string, error) {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	shared := filepath.Join(m.Dir, imageDir)
	return shared, atomicfile.MakeOnce(shared, func(dir string) error {
		if image.Path == "" {
			return errors.New(shared + " is missing")
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		if err := writeImmutable(dir, image.Immutable); err != nil {
			return err
		}
		dest := filepath.Join(dir, rootDir)
		if cp(ctx, "--link", image.Path, dest) == nil {
			return nil
		}
		// The cache is on another file system.
		if err := os.RemoveAll(dest); err != nil {
			return err
		}
		return cp(ctx, "--reflink=auto", image.Path, dest)
	})
}

// cloneVar links the immutable directories of the image's /var and copies the rest.
func cloneVar(ctx context.Context, image, dest string, immutable []string) error {
	source := filepath.Join(image, "var")
	// With nothing to share, copy everything with cp. unshareFile would drop the file capabilities of
	// binaries in container images.
	if len(immutable) == 0 {
		return cp(ctx, "--reflink=auto", source, dest)
	}
	if err := cp(ctx, "--link", source, dest); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(dest), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(immutable, "var/"+path):
			return fs.SkipDir
		case entry.Type().IsRegular():
			return unshareFile(filepath.Join(dest, path))
		}
		return nil
	})
}

// unshareFile replaces a hard link with a private copy.
func unshareFile(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	if err := os.Chown(path, int(stat.Uid), int(stat.Gid)); err != nil {
		return err
	}
	return unix.Chmod(path, stat.Mode&^unix.S_IFMT)
}

func cp(ctx context.Context, how, source, dest string) error {
	_, err := shell.Run(exec.CommandContext(ctx, "cp", "--archive", "--no-target-directory", how, "--", source, dest))
	return err
}

func removeDisk(ctx context.Context, m drivers.Machine) error {
	if err := atomicfile.Discard(filepath.Join(m.NodeDir(), varDir)); err != nil {
		return err
	}
	if err := os.RemoveAll(m.NodeDir()); err != nil {
		return err
	}
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	if others, err := nodeDirs(m); err != nil || len(others) > 0 {
		return err
	}
	return atomicfile.Discard(filepath.Join(m.Dir, imageDir))
}

// nodeDirs lists the directories of the cluster's machines.
func nodeDirs(m drivers.Machine) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(filepath.Join(m.Dir, drivers.NodesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
