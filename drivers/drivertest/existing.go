package drivertest

import (
	"context"
	_ "embed"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/existing"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
)

//go:embed run-own-container.sh
var runOwnContainerScript string

// RunExisting tests a transport against the contract of drivers.Existing. It takes over whole machines, so
// it runs only in a test host. If no logins are given, the test host itself is the only machine.
func RunExisting(t *testing.T, transport existing.Transport, logins ...drivers.Login) {
	if !testhost.Inside() {
		t.Fatal("this takes over whole machines; run it with 'make contract', which makes a test host")
	}
	if logins == nil {
		logins = []drivers.Login{{}}
	}
	s := newSubject(t, &existing.Driver{Transport: transport}, logins...)
	s.transport = transport
	runCases(t, s, []testCase{
		{"every call is safe to repeat", repeatable},
		{"a restart keeps the data and the address, and the host reaches the machine's ports", restartExisting},
		{"delete leaves the machine as it was, with its own containers", deleteExisting},
		{"a machine with another ID is refused and left unchanged", changedMachine},
		{"a taken port or another cluster is named before anything changes", unsuitableMachine},
		{"an interrupted install can be resumed", interruptedInstall},
	})
}

// asOwner runs a script with the user's own login, bypassing the driver's checks of the machine.
func (m *machine) asOwner(script string) string {
	m.t.Helper()
	// This is also called during clean-up, when the test's context has been cancelled.
	ctx := context.WithoutCancel(m.t.Context())
	connection, err := m.subject.transport.Open(ctx, m.Login, nil)
	must(m.t, err)
	defer connection.Close()
	var out, stderr strings.Builder
	if err := connection.Attach(ctx, drivers.Session{Line: "sh -e", Stdin: strings.NewReader(script), Stdout: &out, Stderr: &stderr}); err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(out.String())
}

func (m *machine) snapshot() string { m.t.Helper(); return m.asOwner(testhost.SnapshotScript) }

func (m *machine) locate() netip.Prefix {
	m.t.Helper()
	address, err := m.subject.driver.(drivers.Existing).Locate(m.t.Context(), m.Machine)
	must(m.t, err)
	return address
}

func restartExisting(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	address := m.locate()
	start(m)
	m.run("ctr namespaces create kept")
	m.stop()
	expectEqual(t, "the processes of the node binaries after stop", "", m.asOwner("pgrep -af '^"+nodeimage.InstallDir+"' || true"))
	start(m)
	expectEqual(t, "the namespaces", "k8s.io\nkept", m.run("ctr namespaces list --quiet"))
	expectEqual(t, "the address", address, m.status().Address)
	expectEqual(t, "the address of a known machine", address, m.locate())
	m.run("ip -oneline address | grep -qF ' " + address.String() + " '")

	conn, err := s.driver.Dial(t.Context(), m.Machine, drivers.SSHPort)
	must(t, err)
	defer conn.Close()
	greeting, err := io.ReadAll(io.LimitReader(conn, 4))
	must(t, err)
	expectEqual(t, "the greeting", "SSH-", string(greeting))
	if conn, err := s.driver.Dial(t.Context(), m.Machine, 1); err == nil {
		t.Fatal("a closed port takes connections", conn.Close())
	}
}

func deleteExisting(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	m.asOwner(runOwnContainerScript)
	const running = "docker exec own /usr/bin/sleep 0; docker inspect --format '{{.State.StartedAt}}' own"
	before, started := m.snapshot(), m.asOwner(running)
	start(m)
	if m.snapshot() == before {
		t.Fatal("the snapshot does not show the node binaries")
	}
	m.run("ctr --namespace=k8s.io run --detach --null-io --cgroup=/kubepods/contract --runc-root=/run/drydock-kit/runc drydock.internal/pause:3.10.2 pod")
	m.delete()
	expectEqual(t, "the machine", before, m.snapshot())
	expectEqual(t, "the start of its own container", started, m.asOwner(running+"; docker run --rm own /usr/bin/sleep 0; docker rm --force own >/dev/null"))
}

func expectFault(t *testing.T, err error, reason fault.Reason, words string) {
	t.Helper()
	if got, _ := fault.Explain(err); err == nil || got != reason || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %s: %v; want %s with %q", got, err, reason, words)
	}
}

func changedMachine(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	m.stop()
	m.asOwner("echo 0123456789abcdef0123456789abcdef >/run/other-id; mount --bind /run/other-id /etc/machine-id")
	t.Cleanup(func() { m.asOwner("umount /etc/machine-id; rm /run/other-id") })
	before := m.snapshot()
	_, connectErr := s.driver.(drivers.Existing).Connect(t.Context(), m.Machine)
	for _, err := range []error{
		m.status().Cause, connectErr, s.driver.Start(t.Context(), m.Machine, drivers.Boot{}),
		s.driver.Stop(t.Context(), m.byName()), s.driver.Delete(t.Context(), m.byName()),
	} {
		expectFault(t, err, fault.MachineChanged, "machine ID")
	}
	expectEqual(t, "the machine", before, m.snapshot())
}

func unsuitableMachine(t *testing.T, s subject) {
	first, second := newCluster(t, s, 1)[0], newCluster(t, s, 1)[0]
	refused := func(words string) {
		t.Helper()
		before := second.snapshot()
		expectFault(t, s.driver.Check(t.Context(), second.Machine), fault.HostUnsuitable, words)
		expectFault(t, s.driver.Start(t.Context(), second.Machine, drivers.Boot{Image: s.image}), fault.HostUnsuitable, words)
		second.delete()
		expectEqual(t, "the machine", before, second.snapshot())
	}
	first.asOwner("systemd-run --quiet --unit=squatter --service-type=notify /usr/sbin/sshd -D -p 6443 -o PidFile=none")
	refused("port 6443 is held by sshd")
	first.asOwner("systemctl stop squatter")
	start(first)
	refused("it has a Kubernetes")
}

func interruptedInstall(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	before := m.snapshot()
	whole, err := os.Open(s.image.Path)
	must(t, err)
	defer whole.Close()
	head, err := io.ReadAll(io.LimitReader(whole, 8<<20))
	must(t, err)
	cut := imageform.Image{Path: t.TempDir() + "/kit.tar"}
	must(t, os.WriteFile(cut.Path, head, 0o600))

	for _, next := range []func(){m.delete, func() { must(t, os.Remove(m.Dir+"/kit.tar")); start(m); m.delete() }} {
		if err := s.driver.Start(t.Context(), m.Machine, drivers.Boot{Image: cut}); err == nil || !strings.Contains(err.Error(), "tar: ") {
			t.Fatalf("got %v, want tar's error message", err)
		}
		expectEqual(t, "the state", drivers.Absent, m.status().State)
		next()
		expectEqual(t, "the machine", before, m.snapshot())
	}
}
