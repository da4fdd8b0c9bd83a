package vm

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"

	"github.com/kdomanski/iso9660"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/seed"
	"github.com/drydock/drydock/internal/atomicfile"
)

// The image's initramfs unpacks seedArchive over the root.
const (
	seedLabel   = "DRYDOCK"
	seedArchive = "seed.tar"
)

func networkFile(address netip.Prefix, hardware Hardware) seed.File {
	var gateway string
	if hardware.Offline {
		// Services need a default route. Nothing has this address.
		gateway = address.Masked().Addr().Next().String()
	}
	return seed.File{Path: "run/drydock/network", Mode: 0o644, Content: fmt.Sprintf(
		"UPLINK_MAC=%s\nCLUSTER_MAC=%s\nADDRESS=%s\nOFFLINE_GATEWAY=%s\n", hardware.Uplink, hardware.Private, address, gateway)}
}

// writeSeed puts the files in an archive, since a CD keeps neither modes nor long names.
func writeSeed(guest Guest, address netip.Prefix, identity drivers.Identity, hardware Hardware) (err error) {
	archive, err := seed.Archive(append(seed.Files(guest.Name, address.Addr(), identity), networkFile(address, hardware))...)
	if err != nil {
		return err
	}
	cd, err := iso9660.NewWriter()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cd.Cleanup()) }()
	if err := cd.AddFile(archive, seedArchive); err != nil {
		return err
	}
	var image bytes.Buffer
	if err := cd.WriteTo(&image, seedLabel); err != nil {
		return err
	}
	return atomicfile.Write(guest.Path(SeedFile), image.Bytes(), 0o600)
}
