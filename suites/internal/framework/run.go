package framework

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/version"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Setup is what a spec is given.
type Setup struct {
	Tool tool.Tool
	// NewTool makes the tool for the sandbox of a Sibling.
	NewTool  func(*tool.Sandbox) tool.Tool
	Sandbox  *tool.Sandbox
	Features []tool.Feature
	Withheld map[tool.Feature]string
	Seed     int64
	// KeepFailed leaves the cluster of a spec that did not pass.
	KeepFailed bool
	// Workload is the archive of the test workload's image.
	Workload string
	// EvidenceDir is made if the spec fails.
	EvidenceDir string
	Timeouts    Timeouts
	// HostBefore is the state of the host before the tool was prepared. It is nil unless the spec runs first.
	HostBefore *hoststate.Settings
}

// Spec picks one promise to check.
type Spec struct {
	Specs Specs
	ID    string
	// Sabotage, if set, gives the tool a fault. The verdict is then inverted: the
	// spec passes only if the promise fails with a message that matches MustFail.
	Sabotage func(*Framework)
	MustFail *regexp.Regexp
}

// Run checks the promise and deletes its cluster. Ginkgo and Kubernetes' e2e framework keep global
// state, so a process can call it only once. An interrupt signal ends it early.
func Run(spec Spec, setup Setup) (verdict Verdict) {
	f := Declare(func(f *Framework) {
		if spec.Sabotage != nil {
			ginkgo.BeforeEach(func() { spec.Sabotage(f) })
		}
		spec.Specs(f)
		// This must be inside a container. In Kubernetes v1.37, the e2e framework's
		// AfterReadingAllFlags previews the spec tree, which drops top-level reporting nodes.
		ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) {
			if promise.Parse(report.LeafNodeText, nil).ID == spec.ID {
				verdict = judge(report, spec.MustFail)
			}
		})
	}, setup.Timeouts, func() Setup { return setup })
	// That preview has called ReportAfterEach with a pass, so the verdict is reset.
	verdict = Verdict{Outcome: reports.Errored, Message: "Ginkgo ran no spec"}

	suite, reporter := ginkgo.GinkgoConfiguration()
	suite.RandomSeed, suite.FocusStrings = setup.Seed, []string{" " + regexp.QuoteMeta(spec.ID) + ": "}
	// Each spec has its own time limit, which for a soak or on a slow machine is far above Ginkgo's default of an hour.
	suite.Timeout = 0
	reporter.NoColor, reporter.SilenceSkips = true, true
	ginkgo.RunSpecs(silent{}, spec.ID, suite, reporter)
	verdict.KubernetesVersion, verdict.ImageOrigin, verdict.Outlived = f.version, f.imageOrigin, f.outlived
	return verdict
}

// silent stands in for a *testing.T. The outcome is taken from the report.
type silent struct{}

func (silent) Fail() {}

func (f *Framework) deleteCluster(ctx context.Context) {
	if f.KeepFailed && wentWrong() {
		return
	}
	ginkgo.By("deleting the cluster")
	// These are read at the end, because even one request after start would give the cluster extra time to become ready.
	before := f.lastStatus(ctx)
	f.version, f.imageOrigin = f.servedVersion(ctx), before.ImageOrigin
	err := f.Tool.Delete(ctx)
	f.outlived = f.Has(tool.WholeMachine) && f.servedVersion(ctx) != ""
	// A delete that fails without a cluster breaks create/delete, and no other promise.
	if before.State != tool.Absent {
		Must(err)
	}
}

// servedVersion is empty if the API does not answer.
func (f *Framework) servedVersion(ctx context.Context) string {
	if f.API == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	var info version.Info
	raw, err := f.API.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err != nil || json.Unmarshal(raw, &info) != nil {
		return ""
	}
	return info.GitVersion
}

// lastStatus is empty if the tool's status fails, which here does not fail the spec.
func (f *Framework) lastStatus(ctx context.Context) tool.Status {
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	status, err := f.Tool.Status(ctx)
	if err != nil {
		return tool.Status{}
	}
	return status
}
