package container

import (
	"context"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/lockfile"
)

// chooseImage keeps the cluster's image for as long as the engine has it. The caller offers a new image
// once every container has been pruned, but the data in the volumes was written by the old one.
func (d *Driver) chooseImage(ctx context.Context, c cluster, m drivers.Machine, offered imageform.Image) (ref string, err error) {
	if ref = c.Image; ref == "" {
		if ref, err = d.imageInUse(ctx, c, m); err != nil {
			return "", err
		}
	}
	if offered.Path == "" {
		return ref, nil
	}
	if ref != "" {
		if found, err := d.Engine.inspect(ctx, "image", ref); err != nil || found != nil {
			return ref, err
		}
	}
	return d.load(ctx, offered)
}

// imageInUse returns the image of any node's container, for when the cluster's record is lost. It returns
// "" if no node has a container.
func (d *Driver) imageInUse(ctx context.Context, c cluster, m drivers.Machine) (string, error) {
	nodes, err := os.ReadDir(filepath.Dir(m.NodeDir()))
	if err != nil {
		return "", err
	}
	for _, node := range nodes {
		if found, err := d.Engine.inspect(ctx, "container", c.name(drivers.Machine{Name: node.Name()})); err != nil {
			return "", err
		} else if found != nil {
			return found.Config.Image, nil
		}
	}
	return "", nil
}

// checkImage returns an error if the cluster's image is unknown, or missing from the engine.
func (d *Driver) checkImage(ctx context.Context, c cluster, m drivers.Machine) error {
	if c.Image == "" {
		return fault.New(fault.StateUnreadable, "%s does not say which image the cluster has", clusterPath(m)).Advise("Restore the file, or delete the cluster.")
	}
	if found, err := d.Engine.inspect(ctx, "image", c.Image); err != nil || found != nil {
		return err
	}
	return fault.New(fault.Engine, "%s no longer has the cluster's image %s", d.Engine.binary, c.Image).
		Advise("Give the image that name again with '%s tag', or delete the cluster.", d.Engine.binary)
}

// load imports the image into the engine. All clusters of a release share it, and deleting a cluster does
// not remove it.
func (d *Driver) load(ctx context.Context, image imageform.Image) (ref string, err error) {
	release, err := lockfile.Acquire(ctx, image.Path+".lock", func() {})
	if err != nil {
		return "", err
	}
	defer release()
	ref = "drydock.internal/node:" + image.ID
	if found, err := d.Engine.inspect(ctx, "image", ref); err != nil || found != nil {
		return ref, err
	}
	// The archive is passed on standard input, because the engine would treat a path with a colon as a URL.
	archive, err := os.Open(image.Path)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	_, err = d.Engine.runWithInput(ctx, archive, "import", "--change=LABEL drydock.internal/image=node", "-", ref)
	return ref, err
}
