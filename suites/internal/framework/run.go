package framework

import (
	"context"
	"encoding/json"
	"flag"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/version"
	e2eframework "k8s.io/kubernetes/test/e2e/framework"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
)

// Setup is what a spec is given.
type Setup struct {
	Tool tool.Tool
	// NewTool is for a sibling's sandbox.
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
}

// Run checks the promise and deletes its cluster. Ginkgo and the e2e framework
// keep global state, so a process can call it once. An interrupt signal ends it early.
func Run(promise Promise, setup Setup) (verdict Verdict) {
	f := &Framework{Setup: setup, transcript: gbytes.NewBuffer()}
	setup.Sandbox.Transcript = f.transcript

	family, name, _ := strings.Cut(promise.ID, "/")
	ginkgo.Describe(family, func() {
		ginkgo.It(name, ginkgo.Label(string(promise.Level)), func(ctx context.Context) {
			// Arranged first, so that a cluster that never comes up is covered too. They run in reverse.
			ginkgo.DeferCleanup(f.deleteCluster, ginkgo.NodeTimeout(setup.Timeouts.Cleanup))
			ginkgo.DeferCleanup(f.gatherEvidence, ginkgo.NodeTimeout(setup.Timeouts.Cleanup))
			promise.Check(ctx, f)
		}, ginkgo.NodeTimeout(setup.Timeouts.Spec*time.Duration(max(promise.Length, 1))))
		// In the container: the framework's dry run of the tree drops nodes at the top level.
		ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) { verdict = judge(report, promise.MustFail) })
	})
	configureFramework(setup.Sandbox, setup.Timeouts.Poll)
	// That dry run has reported a pass.
	verdict = Verdict{Outcome: reports.Errored, Message: "Ginkgo ran no spec"}

	suite, reporter := ginkgo.GinkgoConfiguration()
	suite.RandomSeed, reporter.NoColor = setup.Seed, true
	ginkgo.RunSpecs(silent{}, promise.Text, suite, reporter)
	verdict.KubernetesVersion, verdict.ImageOrigin, verdict.Outlived = f.version, f.imageOrigin, f.outlived
	return verdict
}

// silent stands in for a *testing.T. The outcome is taken from the report.
type silent struct{}

func (silent) Fail() {}

func configureFramework(sandbox *tool.Sandbox, pollInterval time.Duration) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	// The framework's defaults come from its flags, which are not ours to show.
	flags := flag.NewFlagSet("framework", flag.ContinueOnError)
	e2eframework.RegisterCommonFlags(flags)
	e2eframework.RegisterClusterFlags(flags)
	// Left empty, this would lead to the user's cluster, or to the one that CI runs in.
	e2eframework.TestContext.KubeConfig, e2eframework.TestContext.KubeContext = sandbox.Kubeconfig(), sandbox.Cluster
	e2eframework.TestContext.Provider = "skeleton"
	e2eframework.AfterReadingAllFlags(&e2eframework.TestContext)
	gomega.SetDefaultEventuallyPollingInterval(pollInterval)
	gomega.SetDefaultConsistentlyPollingInterval(pollInterval)
	format.MaxLength, format.TruncatedDiff = 0, false
}

func (f *Framework) deleteCluster(ctx context.Context) {
	if f.KeepFailed && wentWrong() {
		return
	}
	ginkgo.By("deleting the cluster")
	// Not at the start, when even one request would give the cluster time.
	f.version, f.imageOrigin = f.servedVersion(ctx), f.reportedImageOrigin(ctx)
	err := f.Tool.Delete(ctx)
	f.outlived = f.Has(tool.WholeMachine) && f.servedVersion(ctx) != ""
	Must(err)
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

// reportedImageOrigin returns the origin in the tool's status, or "". A status that fails here does not fail the spec.
func (f *Framework) reportedImageOrigin(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	status, _ := f.Tool.Status(ctx)
	return status.ImageOrigin
}
