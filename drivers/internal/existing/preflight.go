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
var preflightScript string

// neededKiB is the free space that the node binaries and a new cluster's data need.
const neededKiB = 2 << 20

// machineIdentity holds the values by which a machine is recognised later.
type machineIdentity struct {
	machineID string
	address   netip.Prefix
}

// preflight returns an error that lists everything that prevents the machine from becoming a node. owned
// means that the install directory belongs to this node, and so is not a problem.
func preflight(ctx context.Context, m drivers.Machine, connection Connection, owned bool) (machineIdentity, error) {
	out, err := shellOn(m, connection).Feed(ctx, strings.NewReader(preflightScript+listeners.Script+" | sed 's/^/listener /'"), "sh", "-s",
		"systemctl", "journalctl", "ip", "ss", "tar", "find", "xargs", "awk", "pgrep", "pkill", "mount", "umount", "unshare",
		nodeimage.InstallDir, "/etc/drydock", "/etc/kubernetes", "/var/lib/kubelet", "/var/lib/etcd", "/var/lib/rancher/k3s", "/var/snap/microk8s")
	if err != nil {
		return machineIdentity{}, fault.New(fault.HostUnsuitable, "%w", err).Advise("The user must be root, or be allowed sudo without a password.")
	}
	f := parseFacts(out)
	if owned {
		f["path"] = slices.DeleteFunc(f["path"], func(path string) bool { return path == nodeimage.InstallDir })
	}
	found, problems := evaluate(f, m.ControlPlane, connection.Address)
	if problems != nil {
		machine := "this host"
		if m.Login.Address != "" {
			machine = m.Name + " " + m.Login.Address
		}
		return found, fault.New(fault.HostUnsuitable, "%s cannot become a node:\n  %s", machine, strings.Join(problems, "\n  ")).
			Advise("Nothing on it was changed. Fix these problems, or use another machine.")
	}
	return found, nil
}

// facts is the parsed output of a script. It maps the first word of each line to the rest of the lines
// that begin with it.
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

func evaluate(f facts, controlPlane bool, reachedAt netip.Addr) (found machineIdentity, problems []string) {
	addProblem := func(when bool, format, what string) {
		if when {
			problems = append(problems, fmt.Sprintf(format, what))
		}
	}
	want := "Linux " + map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	addProblem(f.one("system") != want, "it is %s, and the node binaries are for "+want, f.one("system"))
	addProblem(f["systemd"] == nil, "it does not run %s", "systemd")
	addProblem(f["lacks"] != nil, "it lacks the binaries %s", strings.Join(f["lacks"], ", "))
	addProblem(len(f["path"]) > 0, "it has a Kubernetes installation, or the remains of one: %s", strings.Join(f["path"], ", "))
	addProblem(f["cni"] != nil, "pods would join the network of an existing CNI configuration: %s", strings.Join(f["cni"], ", "))
	addProblem(f["firewalld"] != nil, "%s runs, and would reject the pods' traffic", "firewalld")
	if free, err := strconv.Atoi(f.one("space")); err == nil {
		addProblem(free < neededKiB, "/var/lib has %s MiB free, and needs "+strconv.Itoa(neededKiB>>10), strconv.Itoa(free>>10))
	}
	ports := []uint16{10053, 10248, 10249, 10250, 10256, 10443, 10444}
	if controlPlane {
		ports = append(ports, 2379, 2380, 2381, 6443, 10257, 10259)
	}
	for _, taken := range listeners.Among(f["listener"], ports...) {
		addProblem(true, "%s", taken)
	}
	found = machineIdentity{machineID: f.one("id"), address: f.address(reachedAt)}
	addProblem(found.machineID == "", "it has no %s", "/etc/machine-id")
	addProblem(!found.address.IsValid(), "it has no IPv4 address %s", "on the interface of a default route")
	return found, problems
}

// address chooses the node's address. It prefers the one at which the machine was reached, which other
// nodes can probably reach too, and otherwise takes that of the default route's interface.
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
