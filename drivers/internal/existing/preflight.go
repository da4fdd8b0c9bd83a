package existing

import (
	"context"
	_ "embed"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/listeners"
)

//go:embed preflight.sh
var surveyScript string

// neededKiB is for the kit and a cluster's first data.
const neededKiB = 2 << 20

// surveyed is what makes a machine itself.
type surveyed struct {
	machineID string
	address   netip.Prefix
}

// survey fails with everything that keeps the machine from becoming a node. If owned, the kit's directory is its own.
func survey(ctx context.Context, m drivers.Machine, entry Entry, owned bool) (surveyed, error) {
	out, err := shellOn(m, entry).Feed(ctx, strings.NewReader(surveyScript+listeners.Script+" | sed 's/^/listener /'"), "sh", "-s",
		"systemctl", "journalctl", "ip", "ss", "tar", "find", "xargs", "awk", "pgrep", "pkill", "mount", "umount", "unshare",
		nodeimage.InstallDir, "/etc/drydock", "/etc/kubernetes", "/var/lib/kubelet", "/var/lib/etcd", "/var/lib/rancher/k3s", "/var/snap/microk8s")
	if err != nil {
		return surveyed{}, fault.New(fault.HostUnsuitable, "%w", err).Advise("The user must be root, or be allowed sudo without a password.")
	}
	f := parseFacts(out)
	if owned {
		f["path"] = slices.DeleteFunc(f["path"], func(path string) bool { return path == nodeimage.InstallDir })
	}
	found, problems := judge(f, m.ControlPlane, entry.Address)
	if problems != nil {
		return found, fault.New(fault.HostUnsuitable, "%s cannot become a node:\n  %s", strings.TrimSpace(m.Name+" "+m.Login.Address), strings.Join(problems, "\n  ")).
			Advise("Nothing on it was changed. Mend that, or bring another machine.")
	}
	return found, nil
}

// facts holds the rest of each line, by its first word.
type facts map[string][]string

func parseFacts(out string) facts {
	found := facts{}
	for line := range strings.Lines(out) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		found[kind] = append(found[kind], rest)
	}
	return found
}

func (f facts) one(kind string) string { return strings.Join(f[kind], " ") }

func judge(f facts, controlPlane bool, reachedAt netip.Addr) (found surveyed, problems []string) {
	complain := func(when bool, format, what string) {
		if when {
			problems = append(problems, fmt.Sprintf(format, what))
		}
	}
	want := "Linux " + map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	complain(f.one("system") != want, "it is %s, and the kit is for "+want, f.one("system"))
	complain(f["systemd"] == nil, "it does not run %s", "systemd")
	complain(f["lacks"] != nil, "it lacks the programs %s", strings.Join(f["lacks"], ", "))
	complain(len(f["path"]) > 0, "it has a Kubernetes, or the remains of one: %s", strings.Join(f["path"], ", "))
	complain(f["cni"] != nil, "pods would join another program's network: %s", strings.Join(f["cni"], ", "))
	complain(f["firewalld"] != nil, "%s runs, and would reject the pods' traffic", "firewalld")
	if free, err := strconv.Atoi(f.one("space")); err == nil {
		complain(free < neededKiB, "/var/lib has %s MiB free, and needs "+strconv.Itoa(neededKiB>>10), strconv.Itoa(free>>10))
	}
	ports := []uint16{10053, 10248, 10249, 10250, 10256, 10443, 10444}
	if controlPlane {
		ports = append(ports, 2379, 2380, 2381, 6443, 10257, 10259)
	}
	for _, taken := range listeners.Among(f["listener"], ports...) {
		complain(true, "%s", taken)
	}
	found = surveyed{machineID: f.one("id"), address: f.address(reachedAt)}
	complain(found.machineID == "", "it has no %s", "/etc/machine-id")
	complain(!found.address.IsValid(), "it has no IPv4 address %s", "on the interface of a default route")
	return found, problems
}

// address prefers the one at which the machine was reached, which its peers can likely reach too.
func (f facts) address(reachedAt netip.Addr) (chosen netip.Prefix) {
	for _, line := range f["address"] {
		device, text, _ := strings.Cut(line, " ")
		switch address, err := netip.ParsePrefix(text); {
		case err != nil:
		case address.Addr() == reachedAt:
			return address
		case !chosen.IsValid() && slices.Index(f["uplink"], device) == 0:
			chosen = address
		}
	}
	return chosen
}
