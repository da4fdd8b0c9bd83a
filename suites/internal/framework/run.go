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
}

// Run checks the promise and deletes its cluster. Ginkgo and Kubernetes' e2e framework keep global
// state, so a process can call it only once. An interrupt signal ends it early.
func Run(promise Promise, setup Setup) (verdict Verdict) {
	f := &Framework{Setup: setup, transcript: gbytes.NewBuffer()}
	setup.Sandbox.Transcript = f.transcript

	family, name, _ := strings.Cut(promise.ID, "/")
	ginkgo.Describe(family, func() {
		ginkgo.It(name, ginkgo.Label(string(promise.Level)), func(ctx context.Context) {
			// The clean-ups are registered first, so that they also run for a cluster that never comes up. They run in reverse order.
			ginkgo.DeferCleanup(f.deleteCluster, ginkgo.NodeTimeout(setup.Timeouts.Cleanup))
			ginkgo.DeferCleanup(f.gatherEvidence, ginkgo.NodeTimeout(setup.Timeouts.Cleanup))
			promise.Check(ctx, f)
		}, ginkgo.NodeTimeout(setup.Timeouts.Spec*time.Duration(max(promise.Length, 1))))
		// This must be inside the Describe. In Kubernetes v1.37, the e2e framework's
		// AfterReadingAllFlags previews the spec tree, which drops top-level reporting nodes.
		ginkgo.ReportAfterEach(func(report ginkgo.SpecReport) { verdict = judge(report, promise.MustFail) })
	})
	configureFramework(setup.Sandbox, setup.Timeouts.Poll)
	// That preview has called ReportAfterEach with a pass, so the verdict is reset.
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
	// The e2e framework takes its defaults from its flags. They go in a private set, so that they stay out of our help.
	flags := flag.NewFlagSet("framework", flag.ContinueOnError)
	e2eframework.RegisterCommonFlags(flags)
	e2eframework.RegisterClusterFlags(flags)
	// With an empty KubeConfig, the e2e framework would use the user's cluster or the one that CI runs in.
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
	// These are read at the end, because even one request after start would give the cluster extra time to become ready.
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
