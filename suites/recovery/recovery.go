// Package recovery checks that one start repairs what has gone wrong with a cluster.
package recovery

import (
	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	restart := []tool.Feature{tool.Restart}
	return []framework.Promise{{
		ID: "recovery/power-loss", Level: reports.Extended, Needs: []tool.Feature{tool.Restart, tool.PowerCut}, Check: powerLoss,
		Text: "After every process of the cluster is killed without warning, one start restores it with every acknowledged write.",
	}, {
		ID: "recovery/interrupted", Level: reports.Extended, Needs: restart, Length: 6, Check: interrupted,
		Text: "After the tool is killed at any step of any changing command, running it again finishes the job, and delete works too.",
	}, {
		ID: "recovery/failed-start", Level: reports.Extended, Needs: restart, Length: 2, Check: failedStart,
		Text: "Whatever users have deployed, a start works or names the object, and never resets the cluster or loses data.",
	}, {
		ID: "recovery/damaged-state", Level: reports.Extended, Needs: restart, Length: 2, Check: damagedState,
		Text: "With any state file empty, cut short or missing, start recovers or names the file; list and delete still work.",
	}, {
		ID: "recovery/certificates", Level: reports.Extended, Needs: restart, Check: certificates,
		Text: "Starting a cluster whose certificates have expired renews them and keeps its data.",
	}, {
		ID: "recovery/disk-full", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.Restart}, Check: diskFull,
		Text: "With too little disk, commands name disk space as the cause and damage nothing.",
	}, {
		ID: "recovery/address", Level: reports.Extended, Needs: restart, Check: address,
		Text: "When a former host port or node address is taken, start ends with a kubeconfig that works, with TLS verified.",
	}, {
		ID: "recovery/status", Level: reports.Extended, Needs: restart, Check: truthfulStatus,
		Text: "While a kubelet or the scheduler is down, status does not say Running, and one start brings it back.",
	}, {
		ID: "recovery/clock", Level: reports.Extended, Needs: []tool.Feature{tool.OwnClock, tool.Restart}, Check: clock,
		Text: "A virtual machine whose clock is hours off, either way, is corrected at start, and its workload serves.",
	}, {
		ID: "recovery/engine", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.DockerDaemon, tool.Restart}, Alone: true, Check: engine,
		Text: "After the container engine restarts, the cluster comes back by itself, and it starts after its network was pruned.",
	}, {
		ID: "recovery/repair", Level: reports.Extended, Check: repair, Length: 2, Uses: []tool.Feature{tool.IngressAddon},
		Needs: []tool.Feature{tool.Restart},
		Text:  "Start puts back the tool's own objects, files and images that were removed from the API or a node, and keeps the user's edits.",
	}, {
		ID: "recovery/lost-data", Level: reports.Extended, Check: lostData, Length: 2,
		Needs: []tool.Feature{tool.Restart},
		Text:  "When a claim or the only control plane has lost its data, start fails and says so, and never passes an empty cluster off as the old one.",
	}}
}
