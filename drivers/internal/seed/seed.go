// Package seed builds a machine's seed: the files that hold its name, machine ID and SSH keys. They are
// copied over the root file system at every boot.
package seed

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/drydock/drydock/drivers"
)

// File is a file on the machine. Its path is relative to the root.
type File struct {
	Path, Content string
	Mode          int64
}

// Files returns the files that every machine gets. The only user input in them is the name, which is a
// valid host name.
func Files(name string, address netip.Addr, identity drivers.Identity) []File {
	return []File{
		{"etc/hostname", name + "\n", 0o644},
		{"etc/machine-id", identity.MachineID + "\n", 0o444},
		{"etc/hosts", fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", address, name), 0o644},
		{"run/drydock/host_key", string(identity.HostKey), 0o600},
		{"run/drydock/authorized_keys", string(identity.AuthorizedKey), 0o600},
	}
}

// Archive returns the files as a tar archive.
func Archive(files ...File) (*bytes.Buffer, error) {
	var archive bytes.Buffer
	packer := tar.NewWriter(&archive)
	for _, f := range files {
		if err := packer.WriteHeader(&tar.Header{Name: f.Path, Mode: f.Mode, Size: int64(len(f.Content)), ModTime: time.Now()}); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(packer, f.Content); err != nil {
			return nil, err
		}
	}
	return &archive, packer.Close()
}
