package sandboxes

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
)

// entry is written down before its cluster is made, so that it is deleted even if the spec's process dies.
type entry struct{ Cluster, Folder string }

func (e entry) beside(s *tool.Sandbox) *tool.Sandbox {
	clone := *s
	clone.Cluster, clone.Folder = e.Cluster, e.Folder
	return &clone
}

func listPath(s *tool.Sandbox) string { return filepath.Join(s.Dir, "siblings.json") }

func read(s *tool.Sandbox) (list []entry, err error) {
	content, err := os.ReadFile(listPath(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list, json.Unmarshal(content, &list)
}

func edit(s *tool.Sandbox, change func([]entry) []entry) error {
	list, err := read(s)
	if err != nil {
		return err
	}
	content, err := json.Marshal(change(list))
	if err != nil {
		return err
	}
	return os.WriteFile(listPath(s), content, 0o600)
}

// AddSibling returns a sandbox for another cluster in the same Dir, and makes its directory.
func AddSibling(s *tool.Sandbox, cluster, directory string) (*tool.Sandbox, error) {
	added := entry{cluster, directory}
	return added.beside(s), errors.Join(os.MkdirAll(filepath.Join(s.Dir, directory), 0o700),
		edit(s, func(list []entry) []entry { return append(list, added) }))
}

// ForgetSibling takes a sibling off the list, once it is known to have no cluster.
func ForgetSibling(s *tool.Sandbox) error {
	return edit(s, func(list []entry) []entry {
		return slices.DeleteFunc(list, func(other entry) bool { return other == entry{s.Cluster, s.Folder} })
	})
}

// Siblings returns the recorded sandboxes, each of which may have a cluster.
func Siblings(s *tool.Sandbox) ([]*tool.Sandbox, error) {
	list, err := read(s)
	var sandboxes []*tool.Sandbox
	for _, other := range list {
		sandboxes = append(sandboxes, other.beside(s))
	}
	return sandboxes, err
}
