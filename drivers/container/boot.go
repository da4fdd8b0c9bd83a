package container

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/drivers/internal/seed"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/fault"
)

// The image's entry point unpacks the seed at each boot, also at one of the engine's own.
const (
	entryPoint = "/usr/local/lib/drydock/container.sh"
	seedPath   = "usr/local/lib/drydock/seed.tar"
)

// bootRecord is what a container was last started with.
type bootRecord struct {
	record.Header
	Offline bool `json:"offline"`
	sshclient.Pass
}

func bootPath(m drivers.Machine) string { return filepath.Join(m.NodeDir(), "boot.json") }

func readBoot(m drivers.Machine) (boot bootRecord, err error) {
	if err := record.Read(bootPath(m), &boot); err != nil {
		return bootRecord{}, fault.New(fault.StateUnreadable, "%w", err).Advise("Run 'drydock start', which restarts the node and writes it anew.")
	}
	return boot, nil
}

func (d *Driver) create(ctx context.Context, c cluster, m drivers.Machine, mounts []drivers.Mount) error {
	if err := d.checkImage(ctx, c, m); err != nil {
		return err
	}
	// A volume outlives a container that was pruned, and holds its data.
	if found, err := d.Engine.inspect(ctx, "volume", c.name(m)); err != nil {
		return err
	} else if found == nil {
		if _, err := d.Engine.run(ctx, "volume", "create", c.label(), c.name(m)); err != nil {
			return err
		}
	}
	size, err := d.sizeOf(ctx, m, "")
	if err != nil {
		return err
	}
	_, err = d.Engine.run(ctx, slices.Concat([]string{
		"create", "--name=" + c.name(m), "--hostname=" + m.Name, c.label(), "--pull=never",
		"--privileged", "--cgroupns=private", "--pids-limit=-1", "--init=false", "--tty", "--tmpfs=/run:exec",
		// It takes all that the node writes, so a container can be replaced.
		"--volume=" + c.name(m) + ":/var",
		"--network=" + c.network(), "--ip=" + c.address(m).Addr().String(), "--publish=127.0.0.1::22",
		// The signal is SIGRTMIN+4, on which systemd shuts down.
		"--restart=unless-stopped", "--stop-signal=38", "--stop-timeout=30",
	}, size.flags(), mountFlags(mounts), d.Engine.create, []string{c.Image, entryPoint})...)
	return err
}

// reuse brings a container that exists up to date. It leaves it running if it can, and otherwise stopped.
func (d *Driver) reuse(ctx context.Context, c cluster, m drivers.Machine, found *object, networkID string) (running bool, err error) {
	if err := d.unpause(ctx, found); err != nil {
		return false, err
	}
	if err := d.resize(ctx, m, found); err != nil {
		return false, err
	}
	if last, err := readBoot(m); found.running() && err == nil && last.Offline == m.Offline {
		return true, nil
	}
	if _, err := d.Engine.run(ctx, "stop", found.ID); err != nil {
		return false, err
	}
	// Docker prunes the network of a stopped container, which then asks for the old one by its ID.
	attached, ok := found.NetworkSettings.Networks[c.network()]
	if ok && slices.Contains([]string{"", networkID, c.network()}, attached.NetworkID) {
		return false, nil
	}
	if ok {
		if _, err := d.Engine.run(ctx, "network", "disconnect", "--force", c.network(), found.ID); err != nil {
			return false, err
		}
	}
	_, err = d.Engine.run(ctx, "network", "connect", "--ip="+c.address(m).Addr().String(), c.network(), found.ID)
	return false, err
}

func (d *Driver) unpause(ctx context.Context, found *object) error {
	if found.State.Status != "paused" {
		return nil
	}
	found.State.Status = "running"
	_, err := d.Engine.run(ctx, "unpause", found.ID)
	return err
}

// powerOn writes a new seed, so nothing in the container can lock drydock out.
func (d *Driver) powerOn(ctx context.Context, c cluster, m drivers.Machine, boot drivers.Boot) error {
	pass, identity, err := sshclient.NewPass(boot.Identity)
	if err != nil {
		return err
	}
	files := append(seed.Files(m.Name, c.address(m).Addr(), identity), mountsFile(boot.Mounts))
	if m.Offline {
		files = append(files, seed.File{Path: "run/drydock/closed_gateway", Content: c.gateway().String(), Mode: 0o644})
	}
	inner, err := seed.Archive(files...)
	if err != nil {
		return err
	}
	outer, err := seed.Archive(seed.File{Path: seedPath, Content: inner.String(), Mode: 0o600})
	if err != nil {
		return err
	}
	if _, err := d.Engine.feed(ctx, outer, "cp", "-", c.name(m)+":/"); err != nil {
		return err
	}
	if err := record.Write(bootPath(m), &bootRecord{Offline: m.Offline, Pass: pass}); err != nil {
		return err
	}
	_, err = d.Engine.run(ctx, "start", c.name(m))
	return err
}
