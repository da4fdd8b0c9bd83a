package drivertest

import (
	"os/exec"
	"testing"

	"github.com/drydock/drydock/drivers"
)

// RunUnderSystemd tests that a driver's cgroups on the host survive the activity of the host's systemd. It
// starts units on the host, so call it only in a test host.
func RunUnderSystemd(t *testing.T, driver drivers.Driver) {
	runCases(t, newSubject(t, driver), []testCase{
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
	expectEqual(t, "the cgroups that lie outside the machine", "", m.run(`sed -n '\,:/\.\.,p' /proc/1/cgroup`))
}
