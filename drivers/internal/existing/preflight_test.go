package existing

import (
	"net/netip"
	"runtime"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
)

func suitableFacts() string {
	return "system Linux " + map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + `
id abc
systemd
space 9000000
uplink eth0
address docker0 172.17.0.1/16
address eth0 10.0.0.5/24
address eth1 10.1.0.5/24
listener 0.0.0.0:22 users:(("sshd",pid=7,fd=3))
listener [::]:16443 users:(("other",pid=8,fd=3))
`
}

func TestTheAddressIsTheOneReachedOrTheUplinks(t *testing.T) {
	for reached, want := range map[string]string{"10.1.0.5": "10.1.0.5/24", "127.0.0.1": "10.0.0.5/24", "fd00::1": "10.0.0.5/24"} {
		if found, problems := evaluate(parseFacts(suitableFacts()), true, netip.MustParseAddr(reached)); problems != nil || found.address.String() != want {
			t.Errorf("reached at %s: %v, %q; want %s", reached, found.address, problems, want)
		}
	}
}

func TestEachProblemIsNamed(t *testing.T) {
	for _, c := range []struct{ old, new, says string }{
		{"Linux", "FreeBSD", "it is FreeBSD"},
		{"systemd\n", "lacks ss\nlacks ip\n", "does not run systemd; it lacks the binaries ss, ip"},
		{"space 9000000", "space 1024\npath /etc/kubernetes", "/etc/kubernetes; /var/lib has 1 MiB free"},
		{"[::]:16443", "[::]:6443", "port 6443 is held by other (process 8)"},
		{"[::]:16443", "*:10443", "port 10443 is held"},
		{"[::]:16443", "*:10444", "port 10444 is held"},
		{"uplink eth0", "", "no IPv4 address"},
		{"id abc", "id", "machine-id"},
	} {
		if _, problems := evaluate(parseFacts(strings.Replace(suitableFacts(), c.old, c.new, 1)), true, netip.Addr{}); !strings.Contains(strings.Join(problems, "; "), c.says) {
			t.Errorf("%q, want %q", problems, c.says)
		}
	}
	if _, problems := evaluate(parseFacts(suitableFacts()+"listener *:6443"), false, netip.Addr{}); problems != nil {
		t.Errorf("a worker needs no API port: %q", problems)
	}
}

func FuzzFacts(f *testing.F) {
	f.Add(suitableFacts())
	f.Fuzz(func(t *testing.T, out string) {
		if found, problems := evaluate(parseFacts(out), true, netip.Addr{}); problems == nil && (found.machineID == "" || !found.address.IsValid()) {
			t.Errorf("%+v is accepted", found)
		}
	})
}

func TestFormat1Opens(t *testing.T) {
	got, err := readMachine(drivers.Machine{Dir: "testdata/v1", Name: "dev"})
	login := drivers.Login{Address: "server", Port: 2222, User: "ops", KeyFile: "/key", ConfigFile: "/config"}
	if err != nil || got.Login != login || string(got.HostKey) != "host" || got.MachineID != "abc" || got.Address.String() != "10.0.0.5/24" || got.Token != "sample" {
		t.Errorf("%+v, %v", got, err)
	}
}
