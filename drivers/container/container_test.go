package container

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/drydock/drydock/drivers"
)

func TestASubnetHidesNoRoute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		// A VPN's two /1 routes must not rule out every subnet.
		ranges := []netip.Prefix{netip.MustParsePrefix("0.0.0.0/1"), netip.MustParsePrefix("128.0.0.0/1")}
		for _, block := range [][2]byte{{192, 168}, {172, 30}, {10, 213}} {
			ranges = append(ranges, netip.PrefixFrom(netip.AddrFrom4([4]byte{block[0], block[1], byte(200 + random.IntN(56)), 9}), 8+random.IntN(25)))
		}
		free := freeSubnets(ranges)
		if len(free) == 0 || slices.ContainsFunc(free, func(subnet netip.Prefix) bool { return slices.ContainsFunc(ranges[2:], subnet.Overlaps) }) {
			t.Fatalf("%v gives %v", ranges, free)
		}
	}
}

func TestOnlyAnotherMachineIsRemote(t *testing.T) {
	for endpoint, want := range map[string]bool{
		"unix:///var/run/docker.sock": false, "npipe:////./pipe/docker_engine": false, "tcp://localhost:2375": false, "": false,
		"ssh://me@server": true, "tcp://10.0.0.1:2376": true,
	} {
		if isRemote(endpoint) != want {
			t.Errorf("%q: want %t", endpoint, want)
		}
	}
}

// The names and addresses that are derived from the files are part of the stored format, because
// certificates and the engine hold them.
func TestFormat1Opens(t *testing.T) {
	m := drivers.Machine{Dir: "testdata/v1", Name: "dev", Index: 2}
	c := clusterOf(m)
	boot, err := readBoot(m)
	const want = "dev-12345678 drydock-12345678 192.168.208.12/24 drydock.internal/node:sample true host sample\n"
	if got := fmt.Sprintln(c.name(m), c.network(), c.address(m), c.Image, boot.Offline, string(boot.HostKey), boot.Key); err != nil || got != want {
		t.Errorf("%s, %v; want %s", got, err, want)
	}
}

func TestAnEngineThatIsTooOldIsKnown(t *testing.T) {
	for _, c := range []struct {
		engine Engine
		traits string
		want   bool
	}{
		{Podman(), "linux 3.4.4", true}, {Podman(), "linux 4.3.1 rootless", false}, {Podman(), "linux 5.0.0-dev", false},
		{Docker(), "linux 19.03.15 name=seccomp", true}, {Docker(), "linux 20.10.24+dfsg1 name=seccomp", false}, {Docker(), "linux dev", false},
	} {
		if c.engine.tooOld(c.traits) != c.want {
			t.Errorf("%s %s: want %t", c.engine.binary, c.traits, c.want)
		}
	}
}

func TestTheMTUIsTheLowestThatIsKnown(t *testing.T) {
	for want, mtus := range map[int][]int{1500: {0, -1, 65535}, 1280: {1420, 0, 1280, 9000}} {
		if got := lowestMTU(mtus); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
