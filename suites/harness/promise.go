// Package harness runs one promise as a Ginkgo spec, against a cluster of its own.
package harness

import (
	"context"
	"time"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/tool"
)

// Promise is one spec.
type Promise struct {
	// ID is FAMILY/NAME, and never changes.
	ID    string
	Level reports.Level
	Text  string
	// Needs are the features without which the promise is unsupported.
	Needs []tool.Feature
	// Check fails through Gomega.
	Check func(ctx context.Context, lab *Lab)
}

// Every wait of the suites has one of these limits.
const (
	// SpecTimeout covers a whole spec, with all its starts.
	SpecTimeout = 10 * time.Minute
	// CleanupTimeout covers gathering evidence, and again deleting the cluster.
	CleanupTimeout = 2 * time.Minute
	// WorkloadTimeout is for Kubernetes to start or restart a small pod and route to it.
	WorkloadTimeout = time.Minute
	// PropagationTimeout is for a running controller to notice a change.
	PropagationTimeout = 20 * time.Second
	// CauseTimeout is how soon a blocked command must have named the cause.
	CauseTimeout = time.Minute
	// QuietPeriod is how long something is watched to show that it does not happen.
	QuietPeriod = 3 * time.Second
	// RequestTimeout is for one request.
	RequestTimeout = 10 * time.Second

	pollInterval = 200 * time.Millisecond
)
