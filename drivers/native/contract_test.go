//go:build contract

package native_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/native"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
)

func TestContract(t *testing.T) {
	cache, cacheErr := userdirs.Cache()
	self, selfErr := os.Executable()
	if err := errors.Join(cacheErr, selfErr); err != nil {
		t.Fatal(err)
	}
	image, err := nodeimage.NewBuilder(cache, progress.New(t.Output(), 0)).Node(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	drivertest.Run(t, drivertest.Subject{
		Driver: native.Driver{InitCommand: []string{self, initArgument}},
		Image:  image, Dir: filepath.Join(cache, "runs"), BootTimeout: 30 * time.Second,
	})
}
