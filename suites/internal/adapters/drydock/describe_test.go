package drydock

import (
	"slices"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
)

// A run with the driver none does not require every core promise, so this test limits which ones it may skip.
func TestNoneSkipsOnlyForNodesAndSSH(t *testing.T) {
	declared := append(driverCheck{Existing: true}.features(false), tool.MultiNode, tool.NodeCommands, tool.SSH)
	for _, promise := range suites.Promises() {
		for _, need := range promise.Needs {
			if promise.Level == reports.Core && !slices.Contains(declared, need) {
				t.Errorf("%s needs %s", promise.ID, need)
			}
		}
	}
}
