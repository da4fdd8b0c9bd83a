// Package suites lists the lifecycle promises. Each is judged from outside,
// through a tool's command line, the Kubernetes API and real requests.
package suites

import (
	"slices"

	"github.com/drydock/drydock/internal/suites/addons"
	"github.com/drydock/drydock/internal/suites/extraconfig"
	"github.com/drydock/drydock/internal/suites/file"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/host"
	"github.com/drydock/drydock/internal/suites/images"
	"github.com/drydock/drydock/internal/suites/ingress"
	"github.com/drydock/drydock/internal/suites/multinode"
	"github.com/drydock/drydock/internal/suites/network"
	"github.com/drydock/drydock/internal/suites/recovery"
	"github.com/drydock/drydock/internal/suites/snapshot"
	"github.com/drydock/drydock/internal/suites/sshconfig"
	"github.com/drydock/drydock/internal/suites/stopstart"
	"github.com/drydock/drydock/internal/suites/storage"
	"github.com/drydock/drydock/internal/suites/versions"
)

// Promises returns every promise.
func Promises() []harness.Promise {
	return slices.Concat(stopstart.Promises(), multinode.Promises(), extraconfig.Promises(),
		sshconfig.Promises(), ingress.Promises(), recovery.Promises(), host.Promises(),
		storage.Promises(), snapshot.Promises(), network.Promises(), images.Promises(), versions.Promises(), file.Promises(), addons.Promises())
}
