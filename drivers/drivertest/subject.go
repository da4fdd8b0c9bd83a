package drivertest

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
)

// subject is a driver under test.
type subject struct {
	driver drivers.Driver
	traits drivers.Traits
	image  drivers.Image
	// dir is where clusters are made: beside the image, so that a driver can link to it.
	dir string
}

func newSubject(t *testing.T, driver drivers.Driver) subject {
	cache, err := userdirs.Cache()
	must(t, err)
	s := subject{driver: driver, traits: driver.Traits(), dir: filepath.Join(cache, "runs")}
	// Before the image, whose first build is long.
	must(t, driver.Check(t.Context(), drivers.Machine{Dir: s.dir, Name: "contract", Index: 1, CPUs: 1, MemoryMiB: 1024, Offline: true}))
	s.image, err = nodeimage.NewBuilder(cache, progress.New(t.Output(), 0)).Node(t.Context(), s.traits.Image)
	must(t, err)
	if standIn := os.Getenv("DRYDOCK_STAND_IN"); standIn != "" {
		t.Log("the hypervisor is a stand-in:", standIn)
	}
	return s
}

func (s subject) slowed(d time.Duration) time.Duration { return d * time.Duration(s.traits.Slowdown) }

// Slowdown is the value of DRYDOCK_SLOWDOWN, which a stand-in sets, or 0.
func Slowdown() int {
	slowdown, _ := strconv.Atoi(os.Getenv("DRYDOCK_SLOWDOWN"))
	return slowdown
}
