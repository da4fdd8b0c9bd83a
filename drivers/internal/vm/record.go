package vm

import (
	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/fault"
)

const bootFile = "boot.json"

// bootRecord stores the settings with which a guest was last powered on.
type bootRecord struct {
	record.Header
	Index int   `json:"index"`
	Sizes Sizes `json:"sizes"`
	// SSHPort is 0 for the guest of a LeaseReader.
	SSHPort uint16 `json:"sshPort"`
	sshclient.Credentials
}

func readBoot(guest Guest) (boot bootRecord, err error) {
	if err := record.Read(guest.Path(bootFile), &boot); err != nil {
		return bootRecord{}, fault.New(fault.StateUnreadable, "%w", err).Advise("Run 'drydock start', which restarts the node and rewrites the file.")
	}
	return boot, nil
}

func (r bootRecord) write(guest Guest) error { return record.Write(guest.Path(bootFile), &r) }
