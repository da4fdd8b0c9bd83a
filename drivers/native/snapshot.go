//go:build linux

package native

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/atomicfile"
)

var _ drivers.Disks = Driver{}

// SaveDisk implements drivers.Disks.
func (d Driver) SaveDisk(ctx context.Context, m drivers.Machine, dir string) error {
	return d.asRoot(ctx, request{Operation: opSaveDisk, Machine: m, Dir: dir})
}

// RestoreDisk implements drivers.Disks.
func (d Driver) RestoreDisk(ctx context.Context, m drivers.Machine, dir string) error {
	return d.asRoot(ctx, request{Operation: opRestoreDisk, Machine: m, Dir: dir})
}

func restoreDisk(ctx context.Context, m drivers.Machine, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, varDir)); err != nil {
		return err
	}
	if err := atomicfile.Discard(filepath.Join(m.NodeDir(), varDir)); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(m.NodeDir(), upperDir)); err != nil {
		return err
	}
	if err := os.MkdirAll(m.NodeDir(), 0o700); err != nil {
		return err
	}
	return copyDisk(ctx, m, dir, m.NodeDir())
}

func copyDisk(ctx context.Context, m drivers.Machine, from, to string) error {
	if err := cp(ctx, "--reflink=auto", filepath.Join(from, upperDir), filepath.Join(to, upperDir)); err != nil {
		return err
	}
	if err := atomicfile.MakeOnce(filepath.Join(to, varDir), func(dest string) error {
		return copyTree(ctx, from, varDir, dest, readImmutable(filepath.Join(m.Dir, imageDir)))
	}); err != nil {
		return err
	}
	dir, err := os.Open(to)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}

// copyTree links the immutable directories, which hold the container images, and copies the rest.
func copyTree(ctx context.Context, root, path, dest string, immutable []string) error {
	source := filepath.Join(root, path)
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case slices.Contains(immutable, path):
		return cp(ctx, "--link", source, dest)
	// A symbolic link is copied as it is. Its target is a path on the node, and must not be followed on the host.
	case !info.IsDir() || !slices.ContainsFunc(immutable, func(dir string) bool { return strings.HasPrefix(dir, path+"/") }):
		return cp(ctx, "--reflink=auto", source, dest)
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dest, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(dest, info.Mode()); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyTree(ctx, root, path+"/"+entry.Name(), filepath.Join(dest, entry.Name()), immutable); err != nil {
			return err
		}
	}
	return nil
}
