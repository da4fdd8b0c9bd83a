// Package framework gives each Ginkgo spec a cluster of its own, and turns the spec's report into a verdict.
package framework

import (
	"flag"
	"os"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	"github.com/onsi/gomega/gbytes"
	e2eframework "k8s.io/kubernetes/test/e2e/framework"

	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares Ginkgo specs. The Framework is ready only while one of them runs.
type Specs func(*Framework)

// Promises lists what the specs promise, without running any.
func (specs Specs) Promises() []promise.Promise {
	return promise.List(func() { specs(&Framework{Setup: Setup{Timeouts: NewTimeouts(1)}}) })
}

// Promise returns the decorators of an It: its labels, its level if they name none, and its time limit.
func (f *Framework) Promise(traits ...ginkgo.Labels) []any {
	labels := slices.Concat(traits...)
	p := promise.Parse("", labels)
	if p.Level == "" {
		labels = append(labels, promise.Extended()...)
	}
	decorators := []any{labels, ginkgo.NodeTimeout(f.Timeouts.Spec * time.Duration(max(p.Length, 1)))}
	if p.Alone {
		decorators = append(decorators, ginkgo.Serial)
	}
	return decorators
}

// Declare adds the specs to Ginkgo's tree. Before each, newSetup is called for its sandbox.
func Declare(specs Specs, timeouts Timeouts, newSetup func() Setup) *Framework {
	f := &Framework{Setup: Setup{Timeouts: timeouts}}
	ginkgo.Describe("", func() {
		ginkgo.BeforeEach(func() { f.begin(newSetup()) })
		specs(f)
	})
	configure(timeouts.Poll)
	return f
}

func (f *Framework) begin(setup Setup) {
	*f = Framework{Setup: setup, transcript: gbytes.NewBuffer()}
	f.Sandbox.Transcript = f.transcript
	// The e2e framework keeps the first server that it loads, unless Host is cleared.
	e2eframework.TestContext.KubeConfig, e2eframework.TestContext.KubeContext, e2eframework.TestContext.Host = f.Sandbox.Kubeconfig(), f.Sandbox.Cluster, ""
	// The clean-ups are registered first, so that they also run for a cluster that never comes up. They run in reverse order.
	ginkgo.DeferCleanup(f.deleteCluster, ginkgo.NodeTimeout(f.Timeouts.Cleanup))
	ginkgo.DeferCleanup(f.gatherEvidence, ginkgo.NodeTimeout(f.Timeouts.Cleanup))
}

func configure(pollInterval time.Duration) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	// The e2e framework takes its defaults from its flags. They go in a private set, so that they stay out of our help.
	flags := flag.NewFlagSet("framework", flag.ContinueOnError)
	e2eframework.RegisterCommonFlags(flags)
	e2eframework.RegisterClusterFlags(flags)
	// With an empty KubeConfig, the e2e framework would use the user's cluster or the one that CI runs in.
	e2eframework.TestContext.KubeConfig, e2eframework.TestContext.Provider = os.DevNull, "skeleton"
	e2eframework.AfterReadingAllFlags(&e2eframework.TestContext)
	gomega.SetDefaultEventuallyPollingInterval(pollInterval)
	gomega.SetDefaultConsistentlyPollingInterval(pollInterval)
	format.MaxLength, format.TruncatedDiff = 0, false
}
