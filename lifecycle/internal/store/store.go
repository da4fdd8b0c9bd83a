// Package store keeps each cluster's intent and keys in a private directory.
package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Version is the format of state.json and of the directory around it.
const Version = 1

// State is all that drydock remembers of a cluster.
type State struct {
	Version int       `json:"version"`
	Spec    spec.Spec `json:"spec"`
	// Fallback is set while the spec's options, files or addons have yet to prove themselves.
	Fallback *Fallback `json:"fallback,omitempty"`
	// Joining is the number of a node that "node add" has not finished with.
	Joining int `json:"joining,omitempty"`
	// Retired holds the numbers of deleted nodes until the API has forgotten them too.
	Retired []int `json:"retired,omitempty"`
	// Ports holds the last loopback port of each route, to be asked for again.
	Ports map[string]uint16 `json:"ports,omitempty"`
	// Kubeconfigs lists the user's files that were given the cluster's context.
	Kubeconfigs []string `json:"kubeconfigs,omitempty"`
	// Images are those that every node should have, the latest last.
	Images []Archive `json:"images,omitempty"`
	// Restoring names the snapshot that the disks are on their way back to. Nothing may boot until they are there.
	Restoring string `json:"restoring,omitempty"`
	// MayBePaused spares other clusters the question. Only a node knows.
	MayBePaused bool `json:"mayBePaused,omitempty"`
}

// Fallback is what a cluster goes back to if a change does not work.
type Fallback struct {
	Options spec.Options `json:"options"`
	Addons  []spec.Addon `json:"addons"`
	Files   []spec.File  `json:"files,omitempty"`
	// KubernetesVersion is never gone back to, but the next upgrade counts from it.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// New means that Kubernetes has never been usable, so there is nothing to go back to.
	New bool `json:"new,omitempty"`
}

// Cluster is one cluster's directory, which may not exist.
type Cluster struct{ Name, Dir string }

// Open checks the name and touches nothing.
func Open(home, name string) (Cluster, error) {
	return Cluster{Name: name, Dir: filepath.Join(home, "clusters", name)}, spec.CheckName(name)
}

// Names lists the clusters, damaged ones too.
func Names(home string) ([]string, error) {
	return directories(filepath.Join(home, "clusters"))
}

func directories(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Lock gives the caller the sole right to change the cluster. If it has to wait, it says for whom.
func (c Cluster) Lock(ctx context.Context, contended func(holder string)) (release func(), err error) {
	release, err = lockfile.Acquire(ctx, c.lockPath(), func() {
		holder, _ := os.ReadFile(c.lockPath())
		contended(cmp.Or(string(holder), "another drydock command"))
	})
	if err == nil {
		// Only a courtesy, which a full disk must not turn into a failure.
		_ = os.WriteFile(c.lockPath(), fmt.Appendf(nil, "the drydock command with process ID %d", os.Getpid()), 0o600)
	}
	return release, err
}

func (c Cluster) lockPath() string { return c.Dir + ".lock" }

// Exists reports whether anything of the cluster is stored.
func (c Cluster) Exists() bool {
	_, err := os.Stat(c.Dir)
	return !errors.Is(err, fs.ErrNotExist)
}

func (c Cluster) statePath() string { return filepath.Join(c.Dir, "state.json") }

// Kubeconfig is the path of a kubeconfig that holds this cluster alone.
func (c Cluster) Kubeconfig() string { return filepath.Join(c.Dir, "kubeconfig") }

// Load reads the state. If there is none, the reason is fault.NotFound.
func (c Cluster) Load() (State, error) {
	state, err := readEither(c.statePath(), decode)
	if errors.Is(err, fs.ErrNotExist) {
		// With disks and no state, a fresh start would apply defaults to them.
		if machines, _ := c.Machines(); len(machines) == 0 {
			return State{}, fault.New(fault.NotFound, "there is no cluster %q", c.Name).
				Advise("Create it with 'drydock start -p %s', or see 'drydock list'.", c.Name)
		}
	}
	if err != nil {
		return State{}, fault.New(fault.StateUnreadable, "cannot use %s: %w", c.statePath(), err).
			Advise("Restore the file, or remove the cluster with 'drydock delete -p %s'.", c.Name)
	}
	return state, nil
}

func decode(content []byte) (State, error) {
	// The version comes first: a later format may not fit State at all.
	var header struct{ Version int }
	if err := json.Unmarshal(content, &header); err != nil {
		return State{}, err
	}
	if header.Version > Version {
		return State{}, fmt.Errorf("%w: it is format %d, and this drydock reads format %d", errFormat, header.Version, Version)
	}
	var state State
	if err := json.Unmarshal(content, &state); err != nil {
		return State{}, err
	}
	if len(state.Spec.Nodes) == 0 || state.Spec.Nodes[0] != spec.FirstNode {
		return State{}, errors.New("it lists no control plane")
	}
	return state, nil
}

// Damage says why Load has to take the state from its spare, if it does.
func (c Cluster) Damage() error {
	if _, err := read(c.statePath(), decode); err != nil {
		return fmt.Errorf("cannot use %s: %w", c.statePath(), err)
	}
	return nil
}

// SaveKubeconfig replaces the file at Kubeconfig.
func (c Cluster) SaveKubeconfig(content []byte) error { return writePrivate(c.Kubeconfig(), content) }

// Save replaces the state atomically.
func (c Cluster) Save(state State) error {
	state.Version = Version
	content, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return err
	}
	return writeTwice(c.statePath(), append(content, '\n'))
}

// Remove deletes the directory. The machines must be gone.
func (c Cluster) Remove() error { return os.RemoveAll(c.Dir) }
