package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/rest"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/selfcheck"
)

// Promise mirrors conformance.Promise, which this package must not import.
type Promise struct {
	ID, Text string
	Core     bool
	Needs    []tool.Feature
	Check    func(context.Context, Cluster) error
}

// Cluster implements conformance.Cluster, which documents its methods.
type Cluster struct{ f *framework.Framework }

// Tool implements conformance.Cluster.
func (c Cluster) Tool() tool.Tool { return c.f.Tool }

// Sandbox implements conformance.Cluster.
func (c Cluster) Sandbox() *tool.Sandbox { return c.f.Sandbox }

// Start implements conformance.Cluster.
func (c Cluster) Start(ctx context.Context, options tool.StartOptions) {
	ginkgo.GinkgoHelper()
	c.f.Start(ctx, options)
}

// Restart implements conformance.Cluster.
func (c Cluster) Restart(ctx context.Context) {
	ginkgo.GinkgoHelper()
	c.f.Restart(ctx)
}

// Config implements conformance.Cluster.
func (c Cluster) Config() *rest.Config {
	ginkgo.GinkgoHelper()
	c.f.Connect()
	return c.f.Config
}

// specs declares the suite's promises, and then the added ones. The family of each of those is its profile.
func (s Suite) specs() framework.Specs {
	return func(f *framework.Framework) {
		suites.Specs(f)
		for _, added := range s.Promises {
			family, _, _ := strings.Cut(added.ID, "/")
			level := promise.Extended()
			if added.Core {
				level = promise.Core()
			}
			ginkgo.It(added.ID+": "+added.Text, f.Promise(promise.Profile(family), level, promise.Needs(added.Needs...)),
				func(ctx context.Context) { framework.Must(added.Check(ctx, Cluster{f})) })
		}
	}
}

// checkPromises refuses an added promise that Ginkgo cannot label, or that would change the verdict on one of the suite's own profiles.
func (s Suite) checkPromises() error {
	if len(s.Promises) == 0 {
		return nil
	}
	const word = `[a-z][a-z0-9-]*`
	taken := []string{"selfcheck", "soak", "kubernetes"}
	for _, p := range framework.Specs(suites.Specs).Promises() {
		family, _, _ := strings.Cut(p.ID, "/")
		taken = append(taken, family, p.Profile)
	}
	for i, added := range s.Promises {
		family, _, _ := strings.Cut(added.ID, "/")
		problem := ""
		switch {
		case !regexp.MustCompile(`^` + word + `/` + word + `$`).MatchString(added.ID):
			problem = "its ID must be FAMILY/NAME, in lower-case letters, digits and hyphens"
		case slices.Contains(taken, family):
			problem = "the suite has a family or a profile called " + family
		case slices.ContainsFunc(s.Promises[:i], func(earlier Promise) bool { return earlier.ID == added.ID }):
			problem = "two promises have that ID"
		case added.Text == "" || added.Check == nil:
			problem = "it needs a Text and a Check"
		case slices.ContainsFunc(added.Needs, func(need tool.Feature) bool { return !regexp.MustCompile(`^` + word + `$`).MatchString(string(need)) }):
			problem = "a feature's name must be in lower-case letters, digits and hyphens"
		}
		if problem != "" {
			return fault.New(fault.BadInput, "cannot add the promise %q: %s", added.ID, problem)
		}
	}
	return nil
}

// promiseIDs returns the IDs of the promises and of their saboteurs.
func (s Suite) promiseIDs() (ids []string) {
	for _, p := range selfcheck.Promises(s.specs()) {
		ids = append(ids, p.ID)
	}
	return ids
}
