package vm

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/drivers"
)

// What is derived from the files is part of the format: certificates and hypervisors hold it.
func TestFormat1Opens(t *testing.T) {
	guest := guestOf(drivers.Machine{Dir: "testdata/v1", Name: "dev"})
	record, err := readBoot(guest)
	must(t, err)
	want := bootRecord{Index: 2, Sizes: Sizes{3, 2048, 8192, true}, SSHPort: 40022}
	want.Version, want.HostKey, want.Key = 1, []byte("host"), "sample"
	if diff := cmp.Diff(want, record); diff != "" {
		t.Error(diff)
	}
	hardware := record.hardware(guest)
	const derived = "12345678 100.86.120.12/24 00:50:56:16:78:02 00:50:56:16:78:82"
	if got := fmt.Sprint(guest.Cluster, guest.Cluster.address(record.Index), hardware.Uplink, hardware.Private); got != derived {
		t.Errorf("%s, want %s", got, derived)
	}
}
