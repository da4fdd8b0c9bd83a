package sshclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/pkg/sftp"
)

// withFiles runs fn. SFTP calls cannot be cancelled, so a cancel closes the connection.
func (c *Client) withFiles(ctx context.Context, name string, fn func(*sftp.Client) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.Close)()
	files, err := c.files()
	if err == nil {
		err = fn(files)
	}
	if err != nil {
		return fmt.Errorf("%s on %s: %w", name, c.name, errors.Join(err, ctx.Err()))
	}
	return nil
}

// ReadFile implements drivers.Conn.
func (c *Client) ReadFile(ctx context.Context, name string) ([]byte, error) {
	var content []byte
	err := c.withFiles(ctx, name, func(files *sftp.Client) error {
		file, err := files.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		defer file.Close()
		content, err = io.ReadAll(file)
		return err
	})
	return content, err
}

// WriteFile implements drivers.Conn.
func (c *Client) WriteFile(ctx context.Context, name string, content []byte) error {
	return c.withFiles(ctx, name, func(files *sftp.Client) error {
		dir, base := path.Split(name)
		if err := files.MkdirAll(dir); err != nil {
			return err
		}
		// The kubelet and containerd skip a name like this in the directories they watch.
		temporary := dir + "." + base + ".new"
		file, err := files.Create(temporary)
		if err != nil {
			return err
		}
		if err := errors.Join(writePrivate(file, content), file.Close()); err != nil {
			return err
		}
		return files.PosixRename(temporary, name)
	})
}

// writePrivate restricts the file to its owner, then writes the content and flushes it to disk.
func writePrivate(file *sftp.File, content []byte) error {
	if err := file.Chmod(0o600); err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.Sync()
}
