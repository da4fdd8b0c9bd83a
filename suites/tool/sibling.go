package tool

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// sibling is written down before its cluster is made, so that it is deleted even if the spec's process dies.
type sibling struct{ Cluster, Folder string }

func (s *Sandbox) siblingsPath() string { return filepath.Join(s.Dir, "siblings.json") }

func (s *Sandbox) readSiblings() (list []sibling, err error) {
	content, err := os.ReadFile(s.siblingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list, json.Unmarshal(content, &list)
}

func (s *Sandbox) editSiblings(edit func([]sibling) []sibling) error {
	list, err := s.readSiblings()
	if err != nil {
		return err
	}
	content, err := json.Marshal(edit(list))
	if err != nil {
		return err
	}
	return os.WriteFile(s.siblingsPath(), content, 0o600)
}

func (s *Sandbox) as(other sibling) *Sandbox {
	clone := *s
	clone.Cluster, clone.Folder = other.Cluster, other.Folder
	return &clone
}

// Sibling returns a sandbox for another cluster in the same Dir, and makes its folder.
func (s *Sandbox) Sibling(cluster, folder string) (*Sandbox, error) {
	added := sibling{cluster, folder}
	return s.as(added), errors.Join(os.MkdirAll(filepath.Join(s.Dir, folder), 0o700),
		s.editSiblings(func(list []sibling) []sibling { return append(list, added) }))
}

// Forget takes a sibling off the list, once it is known to have no cluster.
func (s *Sandbox) Forget() error {
	return s.editSiblings(func(list []sibling) []sibling {
		return slices.DeleteFunc(list, func(other sibling) bool { return other == sibling{s.Cluster, s.Folder} })
	})
}

// Siblings returns those that may have a cluster.
func (s *Sandbox) Siblings() ([]*Sandbox, error) {
	list, err := s.readSiblings()
	var sandboxes []*Sandbox
	for _, other := range list {
		sandboxes = append(sandboxes, s.as(other))
	}
	return sandboxes, err
}
