package vm

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/drivers"
)

// The names and addresses that are derived from the files are part of the stored format, because
// certificates and hypervisors hold them.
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

func TestAnotherFormatIsRefusedButCanBeDeleted(t *testing.T) {
	driver, backend, m, boot := started(t)
	const newer = `{"version":2,"id":"of another type"}`
	must(t, os.WriteFile(clusterPath(m), []byte(newer), 0o600))
	second := m
	second.Name, second.Index = "dev-m02", 2
	for _, machine := range []drivers.Machine{m, second} {
		if err := driver.Start(t.Context(), machine, boot); err == nil || !strings.Contains(err.Error(), clusterFile) {
			t.Errorf("starting %s: %v", machine.Name, err)
		}
	}
	if kept, _ := os.ReadFile(clusterPath(m)); string(kept) != newer {
		t.Errorf("the file holds %s", kept)
	}
	must(t, driver.Stop(t.Context(), m))
	if backend.power != Off {
		t.Error("it was not stopped")
	}
	must(t, driver.Delete(t.Context(), m))
}
