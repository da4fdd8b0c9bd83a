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

// cluster is the stored record of what the containers of one Machine.Dir share.
type cluster struct {
	record.Header
	// ID is part of the name and the label of the cluster's containers, volumes and network.
	ID     string       `json:"id"`
	Subnet netip.Prefix `json:"subnet"`
	Image  string       `json:"image"`
}

func clusterPath(m drivers.Machine) string { return filepath.Join(m.Dir, "cluster.json") }

// clusterOf returns the stored record. If there is none, it derives the ID from the directory's path, so
// that Delete can still find everything.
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

// name returns the name of the machine's container and of its volume.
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

// join creates the machine's directory and, if they are missing, the cluster's image and network. It
// returns the engine's ID for the network.
func (d *Driver) join(ctx context.Context, m drivers.Machine, boot drivers.Boot) (c cluster, networkID string, err error) {
	release, err := m.LockCluster(ctx)
	if err != nil {
		return c, "", err
	}
	defer release()
	if err := record.CheckVersion(clusterPath(m)); err != nil {
		return c, "", err
	}
	// The directory is created first, because Delete skips a machine that has none.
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

// leave removes the machine's directory. For the cluster's last machine, it also removes the network.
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
