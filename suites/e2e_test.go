//go:build e2e

package suites_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/drydock/drydock/suites/cli"
)

// TestPromises runs the specs on real clusters. The tool's binary must be on the PATH.
func TestPromises(t *testing.T) {
	tool := cmp.Or(os.Getenv("TOOL"), "drydock")
	if err := (cli.Suite{}).RunInProcess(t.Context(), t, tool, os.Getenv("DRIVER"), "../_artifacts/go-test"); err != nil {
		t.Fatal(err)
	}
}
