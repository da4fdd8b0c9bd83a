package node

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
)

// SyncFolder makes the files, by their relative paths, all that a folder of drydock's holds.
func (n *Node) SyncFolder(ctx context.Context, dir string, files map[string][]byte) error {
	// A note of what is there saves a question for each file.
	var note []byte
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		note = fmt.Appendf(note, "%x %s\n", sha256.Sum256(files[name]), name)
	}
	notePath := dir + ".sha256"
	if current, err := n.ReadFile(ctx, notePath); err != nil || bytes.Equal(current, note) {
		return err
	}
	if err := n.WriteFile(ctx, notePath, []byte("unfinished")); err != nil {
		return err
	}
	others := []string{"sh", "-ec", `mkdir -p "$0"; find "$0" -mindepth 1 "(" -type d -empty -o ! -type d "$@" ")" -delete`, dir}
	for _, name := range names {
		if _, err := n.SyncFile(ctx, path.Join(dir, name), files[name]); err != nil {
			return err
		}
		others = append(others, "!", "-path", path.Join(dir, name))
	}
	if _, err := n.Run(ctx, others...); err != nil {
		return err
	}
	return n.WriteFile(ctx, notePath, note)
}
