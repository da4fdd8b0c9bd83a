// Package suites lists the lifecycle promises. Each is judged from outside, through a tool's command line, the Kubernetes API and
// real requests. Each subdirectory holds one family of promises, except cli, which is the command line, and internal, which has
// the framework, the runner and the adapters. These packages are not a supported Go API: use conformance and conformance/tool.
package suites

import (
	"slices"

	"github.com/drydock/drydock/suites/addons"
	"github.com/drydock/drydock/suites/extraconfig"
	"github.com/drydock/drydock/suites/file"
	"github.com/drydock/drydock/suites/host"
	"github.com/drydock/drydock/suites/images"
	"github.com/drydock/drydock/suites/ingress"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/multinode"
	"github.com/drydock/drydock/suites/network"
	"github.com/drydock/drydock/suites/recovery"
	"github.com/drydock/drydock/suites/snapshot"
	"github.com/drydock/drydock/suites/sshconfig"
	"github.com/drydock/drydock/suites/stopstart"
	"github.com/drydock/drydock/suites/storage"
	"github.com/drydock/drydock/suites/versions"
)

// Promises returns every promise.
func Promises() []framework.Promise {
	return slices.Concat(stopstart.Promises(), multinode.Promises(), extraconfig.Promises(),
		sshconfig.Promises(), ingress.Promises(), recovery.Promises(), host.Promises(),
		storage.Promises(), snapshot.Promises(), network.Promises(), images.Promises(), versions.Promises(), file.Promises(), addons.Promises())
}
