package drydock

import (
	"slices"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
)

// A run on none does not insist on Core, so this does.
func TestNoneSkipsOnlyForNodesAndSSH(t *testing.T) {
	declared := append(verdict{Brought: true}.features(false), tool.MultiNode, tool.NodeCommands, tool.SSH)
	for _, promise := range suites.Promises() {
		for _, need := range promise.Needs {
			if promise.Level == reports.Core && !slices.Contains(declared, need) {
				t.Errorf("%s needs %s", promise.ID, need)
			}
		}
	}
}
