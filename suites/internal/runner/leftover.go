package runner

import (
	"fmt"
	"sync"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// leftover remembers a cluster that outlived its spec on a machine that all specs use.
type leftover struct {
	mu   sync.Mutex
	spec string
}

// adjust must be given the verdicts in order. It turns a failure into an error while an earlier
// spec's cluster is still on the machine, since that cluster may be the cause.
func (l *leftover) adjust(id string, v framework.Verdict) framework.Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spec != "" && v.Outcome == reports.Failed {
		v.Outcome = reports.Errored
		v.Message = fmt.Sprintf("the cluster of %s outlived its delete, and may have caused this:\n%s", l.spec, v.Message)
	}
	switch {
	case v.Outlived:
		l.spec = id
	case v.KubernetesVersion != "": // Only a cluster that answered, and then did not, shows that the machine is free.
		l.spec = ""
	}
	return v
}
