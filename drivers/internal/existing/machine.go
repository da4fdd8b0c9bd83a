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

// machineRecord stores a machine's identity at first contact, and the login that last reached it.
type machineRecord struct {
	record.Header
	Login     drivers.Login `json:"login"`
	HostKey   []byte        `json:"hostKey"`
	MachineID string        `json:"machineID"`
	Address   netip.Prefix  `json:"address"`
	// Token is also written to ownerPath on the machine, to show that the node binaries there belong to this node.
	Token string `json:"token"`
}

// These marker files are on the machine. An install writes ownerPath first and installedPath last.
const (
	ownerPath     = nodeimage.InstallDir + "/owner"
	installedPath = nodeimage.InstallDir + "/installed"
)

func recordPath(m drivers.Machine) string { return filepath.Join(m.NodeDir(), "machine.json") }

func readMachine(m drivers.Machine) (stored machineRecord, err error) {
	if err := record.Read(recordPath(m), &stored); err != nil {
		return stored, fault.New(fault.StateUnreadable, "%w", err).Advise("Restore the file.")
	}
	return stored, nil
}

func (r machineRecord) write(m drivers.Machine) error { return record.Write(recordPath(m), &r) }

// identify connects to a machine for the first time, checks it and returns its record. It changes nothing
// on the machine.
func (d *Driver) identify(ctx context.Context, m drivers.Machine) (machineRecord, error) {
	connection, err := d.Transport.Open(ctx, m.Login, nil)
	if reason, _ := fault.Explain(err); err != nil && reason == fault.Failed {
		err = fault.New(fault.NodeUnreachable, "%w", err).Advise("Check the machine's address and --ssh-port.")
	}
	if err != nil {
		return machineRecord{}, err
	}
	defer connection.Close()
	found, err := preflight(ctx, m, connection, false)
	return machineRecord{HostKey: connection.HostKey, MachineID: found.machineID, Address: found.address, Token: rand.Text()}, err
}

// removeRecord removes the machine's directory on the host. For the cluster's last machine, it also
// removes the archive of node binaries.
func removeRecord(m drivers.Machine) error {
	if err := os.RemoveAll(m.NodeDir()); err != nil {
		return err
	}
	others, err := os.ReadDir(filepath.Dir(m.NodeDir()))
	if len(others) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	return atomicfile.Discard(binariesPath(m))
}
