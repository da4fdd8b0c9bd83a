package existing

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
)

//go:embed claim.sh
var claimScript string

func kitPath(m drivers.Machine) string { return filepath.Join(m.Dir, "kit.tar") }

// keepKit gives the cluster its own link to the kit, for the machines that join it later.
func keepKit(ctx context.Context, m drivers.Machine, image imageform.Image) error {
	if image.Path == "" {
		return nil
	}
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	return atomicfile.MakeOnce(kitPath(m), func(dest string) error { return atomicfile.LinkOrCopy(image.Path, dest) })
}

// install takes up an attempt that was cut short by beginning again.
func install(ctx context.Context, m drivers.Machine, v visit, token string) error {
	// Again, since delete will take what is in Kubernetes' directories for its own.
	if _, err := survey(ctx, m, v.entry, v.owned); err != nil {
		return err
	}
	kit, err := os.Open(kitPath(m))
	if err != nil {
		return err
	}
	defer kit.Close()
	if !v.owned {
		// Of two clusters that want the machine at once, only one gets the directory.
		if _, err := v.Run(ctx, "sh", "-c", claimScript, "claim", nodeimage.InstallDir, ownerPath, token); err != nil {
			return fault.New(fault.HostUnsuitable, "%s has the kit of another cluster or node: %w", m.Name, err).Advise("Delete that one first.")
		}
	}
	if _, err := v.Feed(ctx, kit, "sh", "-ec", `rm -rf "$0"; tar -x -C / --numeric-owner --warning=no-timestamp`, nodeimage.InstallDataDir); err != nil {
		return err
	}
	if err := control(ctx, v.Shell, "install"); err != nil {
		return err
	}
	_, err = v.Run(ctx, "sh", "-ec", `sync -f "$0" "$1"; : >"$2"; sync "$2"`, nodeimage.InstallDir, nodeimage.InstallDataDir, installedPath)
	return err
}

func uninstall(ctx context.Context, v visit) error {
	if !v.owned {
		return nil
	}
	if v.state != drivers.Absent {
		if err := control(ctx, v.Shell, "remove"); err != nil {
			return err
		}
	}
	// The owner's mark goes last, so that this can be repeated.
	_, err := v.Run(ctx, "sh", "-ec", `rm -f "$0"; rm -rf --one-file-system "$1"; find "$2" -xdev -mindepth 1 ! -path "$3" -delete; rm -r "$2"`,
		installedPath, nodeimage.InstallDataDir, nodeimage.InstallDir, ownerPath)
	return err
}
