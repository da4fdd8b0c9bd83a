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

// binariesPath is the cluster's archive of node binaries. Clusters on disk already use this file name.
func binariesPath(m drivers.Machine) string { return filepath.Join(m.Dir, "kit.tar") }

// keepBinaries links or copies the archive of node binaries into the cluster's directory, for machines
// that join later.
func keepBinaries(ctx context.Context, m drivers.Machine, image imageform.Image) error {
	if image.Path == "" {
		return nil
	}
	release, err := m.LockCluster(ctx)
	if err != nil {
		return err
	}
	defer release()
	return atomicfile.MakeOnce(binariesPath(m), func(dest string) error { return atomicfile.LinkOrCopy(image.Path, dest) })
}

// install puts the node binaries on the machine. After an interrupted attempt, it starts again from the beginning.
func install(ctx context.Context, m drivers.Machine, v verifiedMachine, token string) error {
	// The checks are repeated because Delete will remove everything in Kubernetes' directories, so none may exist yet.
	if _, err := preflight(ctx, m, v.connection, v.owned); err != nil {
		return err
	}
	archive, err := os.Open(binariesPath(m))
	if err != nil {
		return err
	}
	defer archive.Close()
	if !v.owned {
		// If two clusters claim the machine at once, only one gets the directory.
		if _, err := v.Run(ctx, "sh", "-c", claimScript, "claim", nodeimage.InstallDir, ownerPath, token); err != nil {
			return fault.New(fault.HostUnsuitable, "%s has the node binaries of another cluster or node: %w", m.Name, err).Advise("Delete that one first.")
		}
	}
	if _, err := v.Feed(ctx, archive, "sh", "-ec", `rm -rf "$0"; tar -x -C / --numeric-owner --warning=no-timestamp`, nodeimage.InstallDataDir); err != nil {
		return err
	}
	if err := runMachineScript(ctx, v.Shell, "install"); err != nil {
		return err
	}
	_, err = v.Run(ctx, "sh", "-ec", `sync -f "$0" "$1"; : >"$2"; sync "$2"`, nodeimage.InstallDir, nodeimage.InstallDataDir, installedPath)
	return err
}

func uninstall(ctx context.Context, v verifiedMachine) error {
	if !v.owned {
		return nil
	}
	if v.state != drivers.Absent {
		if err := runMachineScript(ctx, v.Shell, "remove"); err != nil {
			return err
		}
	}
	// The owner file is removed last, so that an interrupted uninstall can be repeated.
	_, err := v.Run(ctx, "sh", "-ec", `rm -f "$0"; rm -rf --one-file-system "$1"; find "$2" -xdev -mindepth 1 ! -path "$3" -delete; rm -r "$2"`,
		installedPath, nodeimage.InstallDataDir, nodeimage.InstallDir, ownerPath)
	return err
}
