package hoststate

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUsingAnExistingBridgeChangesNoSetting(t *testing.T) {
	const (
		unused = "docker0 DOWN 172.17.0.1/16 \n172.17.0.0/16 dev docker0 proto kernel\n"
		used   = "docker0 DOWN 172.17.0.1/16 fe80::42:41ff:febc:c736/64 \n172.17.0.0/16 dev docker0 proto kernel\n" +
			"fe80::/64 dev docker0 proto kernel metric 256\n" +
			"local fe80::42:41ff:febc:c736 dev docker0 table local proto kernel\n" +
			"multicast ff00::/8 dev docker0 table local proto kernel\n"
	)
	if diff := cmp.Diff(steadyLines(unused), steadyLines(used)); diff != "" {
		t.Error(diff)
	}
	for _, left := range []string{"veth0 UP fe80::1/64 \n", "fc00::/64 dev docker0\n", "default via fe80::1 dev docker0\n"} {
		if slices.Equal(steadyLines(used), steadyLines(used+left)) {
			t.Errorf("%q goes unnoticed", left)
		}
	}
}
