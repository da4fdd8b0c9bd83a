package drivertest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/fixtures/workload"
)

const bootID = "cat /proc/sys/kernel/random/boot_id"

func same[T comparable](t *testing.T, what string, want, got T) {
	t.Helper()
	if want != got {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(fmt.Sprint(want), fmt.Sprint(got)))
	}
}

func repeatable(t *testing.T, s Subject) {
	m := newCluster(t, s, 1)[0]
	m.stop()
	m.delete()
	same(t, "the state before the first start", drivers.Absent, m.status().State)

	start(m)
	boot := m.run(bootID)
	start(m)
	same(t, "the boot after a second start", boot, m.run(bootID))
	same(t, "the state after start", drivers.Running, m.status().State)

	for range 2 {
		m.stop()
		same(t, "the state after stop", drivers.Stopped, m.status().State)
	}
	if _, err := m.try("true"); err == nil {
		t.Fatal("a stopped machine answers")
	}
	for range 2 {
		m.delete()
		same(t, "the state after delete", drivers.Absent, m.status().State)
	}
}

func restart(t *testing.T, s Subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	address, boot := m.status().Address, m.run(bootID)
	m.run("echo etc >/etc/kept; echo var >/var/kept; echo run >/run/gone")
	m.stop()
	start(m)
	same(t, "the files", "etc\nvar", m.run("cat /etc/kept /var/kept; [ ! -e /run/gone ]"))
	same(t, "the address", address, m.status().Address)
	m.run("ip -oneline address | grep -qF ' " + address.String() + " '")
	if m.run(bootID) == boot {
		t.Fatal("the boot ID is the same after a restart")
	}
}

func identityAtEveryBoot(t *testing.T, s Subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	m.run("find / /run -xdev \\( -name authorized_keys -o -name '*host*key' \\) -delete; echo other >/etc/hostname")
	m.stop()
	former := m.target
	m.newIdentity()
	start(m)
	same(t, "the name and machine ID", m.Name+"\n"+m.identity.MachineID, m.run("uname -n; cat /etc/machine-id"))

	withOldKey, withOldHostKey := m.target, m.target
	withOldKey.Key, withOldHostKey.HostKey = former.Key, former.HostKey
	for what, target := range map[string]sshclient.Target{"client": withOldKey, "host": withOldHostKey} {
		if client, err := sshclient.Connect(t.Context(), target); err == nil {
			client.Close()
			t.Errorf("the former %s key still works", what)
		}
	}
}

func powerLoss(t *testing.T, s Subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	m.run("echo written >/var/kept; sync /var/kept /var")
	// Twice forced, this skips the whole shutdown. The connection dies with it.
	_, _ = m.try("systemctl poweroff --force --force")
	m.await("the driver to see the machine as stopped", func(context.Context) error {
		if state := m.status().State; state != drivers.Stopped {
			return fmt.Errorf("it is %s", state)
		}
		return nil
	})
	start(m)
	same(t, "the file", "written", m.run("cat /var/kept"))
}

func network(t *testing.T, s Subject) {
	ours, theirs := newCluster(t, s, 2), newCluster(t, s, 3)[2]
	start(ours...)
	start(theirs)
	greet := func(to *machine) string {
		return fmt.Sprintf("timeout 2 bash -c 'head -c 4 </dev/tcp/%s/22'", to.status().Address.Addr())
	}
	same(t, "a peer's greeting", "SSH-", ours[0].run(greet(ours[1])))
	same(t, "a peer's greeting", "SSH-", ours[1].run(greet(ours[0])))
	same(t, "a machine's own greeting", "SSH-", theirs.run(greet(theirs)))
	if _, err := ours[0].try(greet(theirs)); err == nil {
		t.Fatal("a machine reaches one in another cluster")
	}
}

func sizes(t *testing.T, s Subject) {
	m := newCluster(t, s, 1)[0]
	for _, memoryMiB := range []int{1024, 1536} {
		m.MemoryMiB = memoryMiB
		start(m)
		same(t, "the CPUs", strconv.Itoa(m.CPUs), m.run(workload.CPUsScript))
		// A virtual machine's kernel keeps some for itself.
		got, err := strconv.Atoi(m.run(workload.MemoryMiBScript))
		if err != nil || got > memoryMiB || got < memoryMiB*85/100 {
			t.Fatalf("the machine may use %d MiB, want %d (%v)", got, memoryMiB, err)
		}
		m.stop()
	}
}

func deleteOne(t *testing.T, s Subject) {
	machines := newCluster(t, s, 2)
	first, second := machines[0], machines[1]
	start(first, second)
	first.run("touch /etc/first /var/first")
	boot := second.run(bootID)

	first.delete()
	if _, err := os.Stat(filepath.Join(first.Dir, drivers.NodesDir, first.Name)); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the deleted machine's folder is still there (%v)", err)
	}
	same(t, "the other machine's boot", boot, second.run(bootID))
	start(first)
	for _, m := range machines {
		same(t, "the first machine's files on "+m.Name, "", m.run("ls /etc/first /var/first 2>/dev/null || true"))
	}
}
