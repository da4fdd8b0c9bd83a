package transfer

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Host is a path on the host.
type Host string

func (h Host) base() string { return filepath.Base(string(h)) }

func (h Host) pack(_ context.Context, out io.Writer) error {
	root, err := filepath.EvalSymlinks(string(h))
	if err != nil {
		return err
	}
	archive := tar.NewWriter(out)
	err = filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		link, _ := os.Readlink(file)
		header, headerErr := tar.FileInfoHeader(info, filepath.ToSlash(link))
		relative, relativeErr := filepath.Rel(root, file)
		if err := cmp.Or(headerErr, relativeErr); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		header.Name = path.Join("top", filepath.ToSlash(relative))
		if !info.Mode().IsRegular() {
			return archive.WriteHeader(header)
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		if err = archive.WriteHeader(header); err == nil {
			_, err = io.Copy(archive, content)
		}
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func (h Host) destination(_ context.Context, base string) (dir, name string, err error) {
	if info, err := os.Stat(string(h)); (err == nil && info.IsDir()) || os.IsPathSeparator(h[len(h)-1]) {
		return string(h), base, nil
	}
	return filepath.Dir(string(h)), h.base(), nil
}

func (Host) unpack(_ context.Context, dir string, in io.Reader) error {
	// The first header is read before dir is created, so that a missing source leaves no directory behind.
	archive := tar.NewReader(in)
	header, err := archive.Next()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Symlinks from the archive are created last, so that no entry is written through one. os.Root confines all writes to
	// dir.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	links := map[string]string{}
	for ; err == nil; header, err = archive.Next() {
		if header.Typeflag == tar.TypeSymlink {
			links[header.Name] = header.Linkname
		} else if err := extract(root, header, archive); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	for name, target := range links {
		_ = root.Remove(name) // If this fails and the name exists, Symlink reports it.
		if err := root.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	switch mode := fs.FileMode(header.Mode); header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, mode|0o700)
	case tar.TypeReg:
		// The file is written under a temporary name, because through a host mount the target may be the file that is being
		// read.
		partial := path.Join(path.Dir(header.Name), ".drydock-"+rand.Text())
		file, err := root.OpenFile(partial, os.O_CREATE|os.O_WRONLY|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		defer func() { _ = root.Remove(partial) }()
		_, err = io.Copy(file, content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		return root.Rename(partial, header.Name)
	}
	return fmt.Errorf("%s is not a file, a directory or a link", header.Name)
}
