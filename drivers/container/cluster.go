package container

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/record"
)

// cluster is what the containers of one Machine.Dir share.
type cluster struct {
	record.Header
	// ID is in the name and the label of all that the engine keeps for it.
	ID     string       `json:"id"`
	Subnet netip.Prefix `json:"subnet"`
	Image  string       `json:"image"`
}

func clusterPath(m drivers.Machine) string { return filepath.Join(m.Dir, "cluster.json") }

// clusterOf takes the ID from the directory's path, so that a lost record still lets delete find everything.
func clusterOf(m drivers.Machine) cluster {
	var stored cluster
	if record.Read(clusterPath(m), &stored) != nil {
		hash := sha256.Sum256([]byte(m.Dir))
		return cluster{ID: fmt.Sprintf("%x", hash[:4])}
	}
	return stored
}

func (c cluster) label() string   { return "--label=drydock.internal/cluster=" + c.ID }
func (c cluster) network() string { return "drydock-" + c.ID }

// name is that of the machine's container and of its volume.
func (c cluster) name(m drivers.Machine) string { return m.Name + "-" + c.ID }

func (c cluster) gateway() netip.Addr { return c.Subnet.Addr().Next() }

func (c cluster) address(m drivers.Machine) netip.Prefix {
	if !c.Subnet.IsValid() {
		return netip.Prefix{}
	}
	address := c.Subnet.Addr().As4()
	address[3] = byte(10 + m.Index)
	return netip.PrefixFrom(netip.AddrFrom4(address), c.Subnet.Bits())
}

// join makes the machine's directory and what the cluster lacks, and returns the engine's ID of its network.
func (d *Driver) join(ctx context.Context, m drivers.Machine, boot drivers.Boot) (c cluster, networkID string, err error) {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return c, "", err
	}
	defer release()
	if err := record.CheckVersion(clusterPath(m)); err != nil {
		return c, "", err
	}
	// First, since delete goes by these directories.
	if err := os.MkdirAll(m.NodeDir(), 0o700); err != nil {
		return c, "", err
	}
	c = clusterOf(m)
	if c.Image, err = d.chooseImage(ctx, c, m, boot.Image); err != nil {
		return c, "", err
	}
	if c.Subnet, networkID, err = d.ensureNetwork(ctx, c, boot.Avoid); err != nil {
		return c, "", err
	}
	return c, networkID, record.Write(clusterPath(m), &c)
}

// leave removes the machine's directory, and the network with the last one.
func (d *Driver) leave(ctx context.Context, m drivers.Machine) error {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	nodes, err := os.ReadDir(filepath.Dir(m.NodeDir()))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(nodes) == 1 {
		if err := d.Engine.remove(ctx, "network", clusterOf(m).network()); err != nil {
			return err
		}
		if err := os.RemoveAll(clusterPath(m)); err != nil {
			return err
		}
	}
	return os.RemoveAll(m.NodeDir())
}
