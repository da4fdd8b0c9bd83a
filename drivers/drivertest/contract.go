// Package drivertest is the contract that every driver must pass, on real machines.
package drivertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/wait"
)

// Run tests the driver against the contract. All the machines that it creates are offline.
func Run(t *testing.T, driver drivers.Driver) {
	runCases(t, newSubject(t, driver), []testCase{
		{"every call is safe to repeat", repeatable},
		{"a restart keeps the disk, the address and the keys", restart},
		{"identity is given at every boot", identityAtEveryBoot},
		{"a machine survives losing power", powerLoss},
		{"a cluster's machines reach each other and no one else, and the host reaches their ports", network},
		{"sizes are applied, also to an existing machine and to a running one", sizes},
		{"delete leaves other machines alone and needs only the name", deleteOne},
	})
}

type testCase struct {
	name  string
	check func(*testing.T, subject)
}

func runCases(t *testing.T, s subject, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, s) })
	}
}

// machine is a machine under test, with its keys. Most of its methods fail the test on an error.
type machine struct {
	drivers.Machine
	t        *testing.T
	subject  subject
	cluster  []*machine
	identity drivers.Identity
	target   sshclient.Target
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCluster returns machines that do not exist yet, and are deleted when the test ends.
func newCluster(t *testing.T, s subject, count int) []*machine {
	t.Helper()
	must(t, os.MkdirAll(s.dir, 0o700))
	// The name has characters that are special in mount options and in shells.
	dir, err := os.MkdirTemp(s.dir, "contract, é:'$x' ")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	name := "contract-" + strings.ToLower(rand.Text()[:6])

	machines := make([]*machine, count)
	for index := 1; index <= count; index++ {
		m := &machine{t: t, subject: s, cluster: machines, Machine: s.machine(filepath.Join(dir, "machines"), fmt.Sprintf("%s-%d", name, index), index)}
		m.newIdentity()
		must(t, s.driver.Check(t.Context(), m.Machine))
		t.Cleanup(func() { must(t, s.driver.Delete(context.WithoutCancel(t.Context()), m.Machine)) })
		machines[index-1] = m
	}
	return machines
}

func (m *machine) newKey() ([]byte, ssh.Signer) {
	pem, err := sshclient.NewKey()
	must(m.t, err)
	signer, err := ssh.ParsePrivateKey(pem)
	must(m.t, err)
	return pem, signer
}

func (m *machine) newIdentity() {
	hostPEM, host := m.newKey()
	_, client := m.newKey()
	m.identity = drivers.Identity{
		MachineID: fmt.Sprintf("%x", rand.Text()[:16]), HostKey: hostPEM, AuthorizedKey: ssh.MarshalAuthorizedKey(client.PublicKey()),
	}
	m.target = sshclient.Target{Name: m.Name, Key: client, HostKey: host.PublicKey(), Slowdown: m.subject.traits.Slowdown}
	m.target.Dial = func(ctx context.Context) (net.Conn, error) {
		return m.subject.driver.Dial(ctx, m.Machine, drivers.SSHPort)
	}
}

// start powers machines of one cluster on at once, as the lifecycle manager does, and waits for SSH.
func start(machines ...*machine) {
	first := !slices.ContainsFunc(machines[0].cluster, func(m *machine) bool { return m.status().State != drivers.Absent })
	errs := make([]error, len(machines))
	var starting sync.WaitGroup
	for i, m := range machines {
		boot := drivers.Boot{Identity: m.identity}
		if first {
			boot.Image = m.subject.image
		}
		starting.Go(func() { errs[i] = m.subject.driver.Start(m.t.Context(), m.Machine, boot) })
	}
	starting.Wait()
	for i, m := range machines {
		m.t.Helper()
		must(m.t, errs[i])
		m.await("SSH", func(context.Context) error { _, err := m.try("true"); return err })
	}
}

func (m *machine) await(what string, probe wait.Probe) {
	m.t.Helper()
	must(m.t, wait.Waiter{Timeout: m.subject.slowed(30 * time.Second), Interval: m.subject.slowed(50 * time.Millisecond)}.For(m.t.Context(), what, probe))
}

func (m *machine) stop() {
	m.t.Helper()
	must(m.t, m.subject.driver.Stop(m.t.Context(), m.byName()))
}

func (m *machine) delete() {
	m.t.Helper()
	must(m.t, m.subject.driver.Delete(m.t.Context(), m.byName()))
}

// byName returns only what is known of a machine whose cluster has lost its state.
func (m *machine) byName() drivers.Machine { return drivers.Machine{Dir: m.Dir, Name: m.Name} }

func (m *machine) status() drivers.Status {
	m.t.Helper()
	status, err := m.subject.driver.Inspect(m.t.Context(), m.Machine)
	must(m.t, err)
	return status
}

func (m *machine) connect() (drivers.Conn, error) {
	if connector, ok := m.subject.driver.(drivers.Existing); ok {
		return connector.Connect(m.t.Context(), m.Machine)
	}
	return sshclient.Connect(m.t.Context(), m.target)
}

func (m *machine) try(script string) (string, error) {
	conn, err := m.connect()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	out, err := drivers.Shell{Conn: conn, Name: m.Name}.Run(m.t.Context(), "bash", "-ec", script)
	return strings.TrimSpace(out), err
}

func (m *machine) run(script string) string {
	m.t.Helper()
	out, err := m.try(script)
	must(m.t, err)
	return out
}
