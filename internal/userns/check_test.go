package userns

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

func TestEachObstacleGetsItsOwnAdvice(t *testing.T) {
	const denied, appArmor = "unshare: unshare failed: Operation not permitted", "kernel/apparmor_restrict_unprivileged_userns"
	for _, c := range []struct{ output, sysctl, value, advice string }{
		{"unshare: unrecognized option '--map-auto'", appArmor, "1", "Ubuntu 24.04"},
		{`unshare: no line matching user "me" in /etc/subuid`, appArmor, "1", "usermod --add-subuids"},
		{"setpriv: setresuid failed: Invalid argument", appArmor, "0", "usermod --add-subuids"},
		{"unshare: unshare failed: No space left on device", "user/max_user_namespaces", "0", "sysctl user.max_user_namespaces="},
		{denied, "kernel/unprivileged_userns_clone", "0", "sysctl kernel.unprivileged_userns_clone=1"},
		{"unshare: cannot change root filesystem propagation: Permission denied", appArmor, "1", `profile drydock "/my bin/drydock" flags=(unconfined)`},
		{denied, appArmor, "0", "as root"},
	} {
		failure := &shell.Error{Args: []string{"unshare", "--map-auto"}, Output: c.output, Err: errors.New("exit status 1")}
		err := explain(failure, fstest.MapFS{c.sysctl: {Data: []byte(c.value + "\n")}}, "/my bin/drydock")
		if reason, advice := fault.Explain(err); reason != fault.HostUnsuitable || !strings.Contains(advice, c.advice) {
			t.Errorf("%q with %s=%s gives %v: %s", c.output, c.sysctl, c.value, err, advice)
		}
	}
}
