package vm

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/kdomanski/iso9660"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/atomicfile"
)

// The image's initramfs unpacks seedArchive over the root.
const (
	seedLabel   = "DRYDOCK"
	seedArchive = "seed.tar"
)

// seed is who a guest is. None of it is the user's text but the name, which is a host name.
type seed struct {
	name     string
	address  netip.Prefix
	identity drivers.Identity
	hardware Hardware
}

type seedFile struct {
	path, content string
	mode          int64
}

func (s seed) files() []seedFile {
	var gateway string
	if s.hardware.Offline {
		// Services need a default route. Nothing has this address.
		gateway = s.address.Masked().Addr().Next().String()
	}
	return []seedFile{
		{"etc/hostname", s.name + "\n", 0o644},
		{"etc/machine-id", s.identity.MachineID + "\n", 0o444},
		{"etc/hosts", fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", s.address.Addr(), s.name), 0o644},
		{"run/drydock/host_key", string(s.identity.HostKey), 0o600},
		{"run/drydock/authorized_keys", string(s.identity.AuthorizedKey), 0o600},
		{"run/drydock/network", fmt.Sprintf("UPLINK_MAC=%s\nCLUSTER_MAC=%s\nADDRESS=%s\nOFFLINE_GATEWAY=%s\n",
			s.hardware.Uplink, s.hardware.Private, s.address, gateway), 0o644},
	}
}

// write puts the files in an archive, since a CD keeps neither modes nor long names.
func (s seed) write(path string) (err error) {
	var archive, image bytes.Buffer
	packer := tar.NewWriter(&archive)
	for _, f := range s.files() {
		if err := packer.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(f.content)), ModTime: time.Now()}); err != nil {
			return err
		}
		if _, err := io.WriteString(packer, f.content); err != nil {
			return err
		}
	}
	cd, err := iso9660.NewWriter()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cd.Cleanup()) }()
	if err := errors.Join(packer.Close(), cd.AddFile(&archive, seedArchive), cd.WriteTo(&image, seedLabel)); err != nil {
		return err
	}
	return atomicfile.Write(path, image.Bytes(), 0o600)
}
