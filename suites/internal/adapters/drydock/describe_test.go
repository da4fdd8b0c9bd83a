package drydock

import (
	"slices"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/framework"
)

// A run with the driver none does not require every core promise, so this test limits which ones it may skip.
func TestNoneSkipsOnlyForNodesAndSSH(t *testing.T) {
	declared := append(driverCheck{Existing: true}.features(false), tool.MultiNode, tool.NodeCommands, tool.SSH, tool.Kubeadm)
	for _, p := range framework.Specs(suites.Specs).Promises() {
		for _, need := range p.Needs {
			if p.Level == reports.Core && !slices.Contains(declared, need) {
				t.Errorf("%s needs %s", p.ID, need)
			}
		}
	}
}
