//go:build linux

package cgroup

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAUserNeedsCgroupV2ASessionAndControllers(t *testing.T) {
	const top, session = "cgroup.controllers", "user.slice/user-1000.slice/user@1000.service/cgroup.controllers"
	for want, cgroups := range map[string]fstest.MapFS{
		"cgroup v1":          {"cpu/tasks": {}},
		"no systemd session": {top: {}},
		"controllers: cpu":   {top: {}, session: {Data: []byte("cpuset memory pids\n")}},
		"<nil>":              {top: {}, session: {Data: []byte("cpu memory pids\n")}},
	} {
		if got := fmt.Sprint(checkDelegation(cgroups, 1000)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
