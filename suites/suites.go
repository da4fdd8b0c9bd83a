// Package suites lists the lifecycle promises. Each is judged from outside,
// through a tool's command line, the Kubernetes API and real requests.
package suites

import (
	"slices"

	"github.com/drydock/drydock/suites/extraconfig"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/host"
	"github.com/drydock/drydock/suites/ingress"
	"github.com/drydock/drydock/suites/multinode"
	"github.com/drydock/drydock/suites/recovery"
	"github.com/drydock/drydock/suites/sshconfig"
	"github.com/drydock/drydock/suites/stopstart"
)

// Promises returns every promise.
func Promises() []harness.Promise {
	return slices.Concat(stopstart.Promises(), multinode.Promises(), extraconfig.Promises(),
		sshconfig.Promises(), ingress.Promises(), recovery.Promises(), host.Promises())
}
