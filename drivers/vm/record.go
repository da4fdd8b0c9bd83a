package vm

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
)

const (
	recordVersion = 1
	bootFile      = "boot.json"
)

// bootRecord is what a guest was last powered on with.
type bootRecord struct {
	Version int   `json:"version"`
	Index   int   `json:"index"`
	Sizes   Sizes `json:"sizes"`
	// SSHPort is 0 for the guest of a Leaser.
	SSHPort uint16 `json:"sshPort"`
	// HostKey is the guest's public key, in SSH's wire format.
	HostKey []byte `json:"hostKey"`
	// Key is the driver's own private key. It is new at each boot.
	Key string `json:"key"`
}

func readBoot(guest Guest) (record bootRecord, err error) {
	if err := readJSON(guest.Path(bootFile), &record); err != nil {
		return bootRecord{}, fault.New(fault.StateUnreadable, "%w", err).Advise("Run 'drydock start', which restarts the node and writes it anew.")
	}
	return record, nil
}

func readJSON[T bootRecord | clusterRecord](path string, record *T) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, record)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func writeJSON[T bootRecord | clusterRecord](path string, record T) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}
