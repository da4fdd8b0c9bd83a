package drivertest

import (
	"os/exec"
	"testing"

	"github.com/drydock/drydock/drivers"
)

// RunUnderSystemd holds a driver that makes cgroups on the host to what the host's
// systemd asks of it. It starts units there, so it is for a test host.
func RunUnderSystemd(t *testing.T, driver drivers.Driver) {
	runClauses(t, newSubject(t, driver), []clause{
		{"a machine stays in its cgroups while the host's units come and go", keepsCgroups},
	})
}

func keepsCgroups(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	// systemd clears a controller's cgroups when it sees that the last unit to need it has gone.
	const script = "for i in 1 2; do systemd-run --wait -p CPUAccounting=yes -p CPUWeight=50 -p IOWeight=50 true; systemctl daemon-reload; done"
	if out, err := exec.CommandContext(t.Context(), "sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	same(t, "the cgroups that lie outside the machine", "", m.run(`sed -n '\,:/\.\.,p' /proc/1/cgroup`))
}
