package kubeconfig

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
)

// staleLock is how long an unchanged lock file is respected. kubectl and drydock hold one only for an instant.
const staleLock = 3 * time.Second

// edit applies change to one file, and replaces the file atomically if the result differs. It avoids
// clientcmd.ModifyConfig, which in client-go v0.37.2 writes in place, so that a kill or a full disk can destroy the
// file.
func edit(ctx context.Context, path string, change func(*api.Config)) error {
	_, differs, err := render(path, change)
	if err == nil && differs {
		err = withLock(ctx, path, func() error {
			content, _, err := render(path, change)
			if err != nil {
				return err
			}
			return atomicfile.Edit(path, content)
		})
	}
	if err != nil {
		return fault.New(fault.Kubeconfig, "update %s: %w", path, err).Advise("Make the file and its directory writable, or point KUBECONFIG at another.")
	}
	return nil
}

func render(path string, change func(*api.Config)) (content []byte, differs bool, err error) {
	config, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		config = api.NewConfig()
	} else if err != nil {
		return nil, false, err
	}
	before, beforeErr := clientcmd.Write(*config)
	change(config)
	content, err = clientcmd.Write(*config)
	return content, !bytes.Equal(before, content), errors.Join(beforeErr, err)
}

// withLock runs fn while holding kubectl's lock, the file PATH.lock. A killed process leaves that file behind, so a
// stale one is removed.
func withLock(ctx context.Context, path string, fn func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := path + ".lock"
	var holder fs.FileInfo
	var since time.Time
	if err := (wait.Waiter{Timeout: 4 * staleLock}).For(ctx, lock, func(context.Context) error {
		file, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return fault.New(fault.Kubeconfig, "%w", err)
		}
		switch now, statErr := os.Lstat(lock); {
		case statErr != nil:
		case holder == nil || !now.ModTime().Equal(holder.ModTime()):
			holder, since = now, time.Now()
		case time.Since(since) > staleLock:
			return errors.Join(err, os.Remove(lock))
		}
		return err
	}); err != nil {
		return err
	}
	return errors.Join(fn(), os.Remove(lock))
}
