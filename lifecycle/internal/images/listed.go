package images

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Listed is an entry of images in drydock.yaml: an absolute path, or an image's name.
type Listed struct {
	Source
	// fingerprint changes with the image. It is empty for a name that no engine has, which is pulled only once.
	fingerprint string
}

// Outdated checks the entries, and returns those that the archives lack, or have in another version. It changes nothing.
func Outdated(ctx context.Context, stored store.Cluster, archives []store.Archive, entries []string) (outdated []Listed, err error) {
	for _, text := range entries {
		// The tag keeps a name from being taken for a directory of the same name.
		if name, err := reference.ParseNormalizedNamed(text); err == nil && reference.IsNameOnly(name) {
			text += ":latest"
		}
		listed := Listed{Source: Source{Text: text}}
		if err := listed.Check(); err != nil {
			return nil, err
		}
		if listed.fingerprint, err = fingerprint(ctx, text); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(archives, func(archive store.Archive) bool { return listed.isIn(stored, archive) }) {
			outdated = append(outdated, listed)
		}
	}
	return outdated, ctx.Err()
}

func (l Listed) isIn(stored store.Cluster, archive store.Archive) bool {
	if archive.Source != l.Text || (l.fingerprint != "" && l.fingerprint != archive.Fingerprint) {
		return false
	}
	// The user may have removed or replaced one of its images since.
	names, err := Names(stored.ArchivePath(archive.File))
	return err == nil && len(names) == len(archive.Names)
}

func fingerprint(ctx context.Context, text string) (string, error) {
	if !filepath.IsAbs(text) {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		for _, engine := range Origins()[:2] {
			if id, err := shell.Run(exec.CommandContext(ctx, engine, "image", "inspect", "--format={{.Id}}", text)); err == nil {
				return strings.TrimSpace(string(id)), nil
			}
		}
		return "", nil
	}
	if info, err := os.Stat(text); err == nil && info.IsDir() {
		text = filepath.Join(text, "index.json")
	}
	file, err := os.Open(text)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// AddTo is Source.AddTo, and also records which entry the archive is for.
func (l Listed) AddTo(ctx context.Context, stored store.Cluster, archives []store.Archive, note func(origin string)) ([]store.Archive, error) {
	archives, _, err := l.Source.AddTo(ctx, stored, archives, note)
	if err != nil {
		return nil, err
	}
	added := &archives[len(archives)-1]
	added.Source, added.Fingerprint = l.Text, l.fingerprint
	return archives, nil
}
