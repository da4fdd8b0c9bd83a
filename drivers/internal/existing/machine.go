package existing

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
)

// machineRecord is who a machine was at first contact, and how it was last reached.
type machineRecord struct {
	record.Header
	Login     drivers.Login `json:"login"`
	HostKey   []byte        `json:"hostKey"`
	MachineID string        `json:"machineID"`
	Address   netip.Prefix  `json:"address"`
	// Token is in the kit's directory too, and says whose the kit is.
	Token string `json:"token"`
}

// Marks in the kit's directory. The first is written before all else, and the second after.
const (
	ownerPath     = nodeimage.InstallDir + "/owner"
	installedPath = nodeimage.InstallDir + "/installed"
)

func recordPath(m drivers.Machine) string { return filepath.Join(m.NodeDir(), "machine.json") }

func readMachine(m drivers.Machine) (known machineRecord, err error) {
	if err := record.Read(recordPath(m), &known); err != nil {
		return known, fault.New(fault.StateUnreadable, "%w", err).Advise("Restore the file.")
	}
	return known, nil
}

func (r machineRecord) write(m drivers.Machine) error { return record.Write(recordPath(m), &r) }

// adopt is the first contact. It changes nothing on the machine.
func (d *Driver) adopt(ctx context.Context, m drivers.Machine) (machineRecord, error) {
	entry, err := d.Way.Open(ctx, m.Login, nil)
	if reason, _ := fault.Explain(err); err != nil && reason == fault.Failed {
		err = fault.New(fault.NodeUnreachable, "%w", err).Advise("Check the machine's address and --ssh-port.")
	}
	if err != nil {
		return machineRecord{}, err
	}
	defer entry.Close()
	found, err := survey(ctx, m, entry, false)
	return machineRecord{HostKey: entry.HostKey, MachineID: found.machineID, Address: found.address, Token: rand.Text()}, err
}

// forget removes the machine's directory, and the cluster's kit with the last one.
func forget(m drivers.Machine) error {
	if err := os.RemoveAll(m.NodeDir()); err != nil {
		return err
	}
	others, err := os.ReadDir(filepath.Dir(m.NodeDir()))
	if len(others) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	return atomicfile.Discard(kitPath(m))
}
