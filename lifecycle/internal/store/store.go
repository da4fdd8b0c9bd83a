// Package store keeps each cluster's desired state, keys, images and snapshots in a private directory on the host.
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
	"github.com/drydock/drydock/internal/filebusy"
	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/userns"
	"github.com/drydock/drydock/lifecycle/internal/nodesettings"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Version is the format version of state.json and of the directory that contains it.
const Version = 1

// State is the content of state.json.
type State struct {
	Version int       `json:"version"`
	Spec    spec.Spec `json:"spec"`
	// Fallback is set until the cluster has started successfully with the spec's options, files and addons.
	Fallback *Fallback `json:"fallback,omitempty"`
	// Joining is the number of a node that "drydock node add" has not finished adding.
	Joining int `json:"joining,omitempty"`
	// Retired holds the numbers of deleted nodes until they have been removed from the Kubernetes API too.
	Retired []int `json:"retired,omitempty"`
	// Ports holds the loopback port that each forwarded route last had, so that the next start can reuse it.
	Ports map[string]uint16 `json:"ports,omitempty"`
	// RegistryPorts holds every port that the registry addon has had on the host, the latest last. Pods may name any of them.
	RegistryPorts []uint16 `json:"registryPorts,omitempty"`
	// Kubeconfigs lists the user's kubeconfig files to which the cluster's entries were written.
	Kubeconfigs []string `json:"kubeconfigs,omitempty"`
	// Images lists the archives to load onto every node, oldest first.
	Images []Archive `json:"images,omitempty"`
	// Restoring names the snapshot that is being restored. No node may boot until all disks are restored.
	Restoring string `json:"restoring,omitempty"`
	// MayBePaused is set before a pause. Only the nodes know whether they are paused; when it is false, they need not be
	// asked.
	MayBePaused bool `json:"mayBePaused,omitempty"`
}

// Fallback holds the last working settings, which a cluster is rolled back to if a change fails.
type Fallback struct {
	Options spec.Options `json:"options"`
	Addons  []spec.Addon `json:"addons"`
	Files   []spec.File  `json:"files,omitempty"`
	spec.ComponentConfig
	NodeSettings map[int]nodesettings.Settings `json:"nodeSettings,omitempty"`
	// KubernetesVersion is the last version that worked. It is never rolled back to, but it limits the next upgrade.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// New means that Kubernetes has never been usable, so there is nothing to roll back to.
	New bool `json:"new,omitempty"`
}

// FallbackTo returns the settings of a spec that works.
func FallbackTo(s spec.Spec) *Fallback {
	return &Fallback{
		Options: s.Options, Addons: s.Addons, Files: s.Files, KubernetesVersion: s.KubernetesVersion,
		ComponentConfig: s.ComponentConfig, NodeSettings: s.NodeSettings,
	}
}

// Cluster is one cluster's directory, which may not exist.
type Cluster struct{ Name, Dir string }

// Open validates the name and returns the cluster's location. It does not access the disk.
func Open(home, name string) (Cluster, error) {
	return Cluster{Name: name, Dir: filepath.Join(home, "clusters", name)}, spec.CheckName(name)
}

// Names lists the clusters in home, including damaged ones.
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

// Lock takes the exclusive lock for changing the cluster. If it has to wait, it calls contended with a description of
// the holder.
func (c Cluster) Lock(ctx context.Context, contended func(holder string)) (release func(), err error) {
	release, err = lockfile.Acquire(ctx, c.lockPath(), func() {
		holder, _ := os.ReadFile(c.lockPath())
		contended(cmp.Or(string(holder), "another drydock command"))
	})
	if err == nil {
		// The description is only for messages, so failing to write it, as on a full disk, is not an error.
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

// Kubeconfig is the path of the standalone kubeconfig for this cluster.
func (c Cluster) Kubeconfig() string { return filepath.Join(c.Dir, "kubeconfig") }

// Load reads the state. If there is none, the reason is fault.NotFound.
func (c Cluster) Load() (State, error) {
	state, err := readWithBackup(c.statePath(), decode)
	if errors.Is(err, fs.ErrNotExist) {
		// Machines without a state file count as damage, because a fresh start would apply default settings to their disks.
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
	// The version is checked first, because a later format may not decode into State.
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

// Damage returns the reason why state.json is unusable, which makes Load read the backup. It returns nil if the file
// is intact.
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
	return writeWithBackup(c.statePath(), append(content, '\n'))
}

// Remove deletes the cluster's directory. The caller must have deleted the machines first.
func (c Cluster) Remove(ctx context.Context) error {
	return filebusy.Retry(ctx, func() error { return userns.RemoveAll(ctx, c.Dir) })
}
