package framework

import "time"

// Timeouts holds the time limit of every wait in the suites.
type Timeouts struct {
	// Spec covers a whole spec, with all its starts.
	Spec time.Duration
	// Cleanup covers gathering evidence, and again deleting the cluster.
	Cleanup time.Duration
	// Workload is for Kubernetes to start or restart a small pod and route to it.
	Workload time.Duration
	// Propagation is for a running controller to notice a change.
	Propagation time.Duration
	// Cause is how soon a blocked command must have named the cause.
	Cause time.Duration
	// Quiet is how long something is watched to show that it does not happen.
	Quiet time.Duration
	// Request is for one request.
	Request time.Duration

	// Poll is the polling interval.
	Poll time.Duration
}

// NewTimeouts returns the limits for nodes that are that many times slower than the bare host.
func NewTimeouts(slowdown int) Timeouts {
	second := time.Duration(max(slowdown, 1)) * time.Second
	return Timeouts{
		Spec: 600 * second, Cleanup: 120 * second, Workload: 60 * second, Propagation: 20 * second,
		Cause: 60 * second, Quiet: 3 * second, Request: 10 * second, Poll: second / 5,
	}
}
