// Package host checks what a tool does to the machine that it runs on.
package host

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("The host", promise.Profile("host"), func() {
		residue(f)
		proxy(f)
		network(f)
		offline(f)
		kubeconfig(f)
		concurrent(f)
		paths(f)
		names(f)
		private(f)
		sizes(f)
		slowdown(f)
	})
}
