package drivertest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/imageform"
)

const bootID = "cat /proc/sys/kernel/random/boot_id"

func expectEqual[T comparable](t *testing.T, what string, want, got T) {
	t.Helper()
	if want != got {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(fmt.Sprint(want), fmt.Sprint(got)))
	}
}

func repeatable(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	m.stop()
	m.delete()
	expectEqual(t, "the state before the first start", drivers.Absent, m.status().State)

	start(m)
	const instance = bootID + "; pgrep -nx containerd"
	m.run("systemctl is-system-running --wait || true")
	boot := m.run(instance)
	start(m)
	expectEqual(t, "the boot and the runtime after a second start", boot, m.run(instance))
	expectEqual(t, "the state after start", drivers.Running, m.status().State)

	for range 2 {
		m.stop()
		expectEqual(t, "the state after stop", drivers.Stopped, m.status().State)
	}
	if _, err := m.try("true"); err == nil && s.transport == nil {
		t.Fatal("a stopped machine answers")
	}
	for range 2 {
		m.delete()
		expectEqual(t, "the state after delete", drivers.Absent, m.status().State)
	}
}

func restart(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	address, boot := m.status().Address, m.run(bootID)
	m.run("echo etc >/etc/kept; echo var >/var/kept; echo run >/run/gone")
	m.stop()
	start(m)
	expectEqual(t, "the files", "etc\nvar", m.run("cat /etc/kept /var/kept; [ ! -e /run/gone ]"))
	expectEqual(t, "the address", address, m.status().Address)
	m.run("ip -oneline address | grep -qF ' " + address.String() + " '")
	if m.run(bootID) == boot {
		t.Fatal("the boot ID is the same after a restart")
	}
}

func identityAtEveryBoot(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	m.run("find / /run -xdev \\( -name authorized_keys -o -name '*host*key' -o -name seed.tar \\) -delete; echo other >/etc/hostname")
	m.stop()
	former := m.target
	m.newIdentity()
	start(m)
	expectEqual(t, "the name and machine ID", m.Name+"\n"+m.identity.MachineID, m.run("uname -n; cat /etc/machine-id"))

	withOldKey, withOldHostKey := m.target, m.target
	withOldKey.Key, withOldHostKey.HostKey = former.Key, former.HostKey
	for what, target := range map[string]sshclient.Target{"client": withOldKey, "host": withOldHostKey} {
		if client, err := sshclient.Connect(t.Context(), target); err == nil {
			client.Close()
			t.Errorf("the former %s key still works", what)
		}
	}
}

func powerLoss(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	start(m)
	m.run("echo written >/var/kept; sync /var/kept /var")
	boot := m.run(bootID)
	// With --force given twice, systemd skips the whole shutdown. The connection is lost, so the error is ignored.
	_, _ = m.try("systemctl poweroff --force --force")
	m.await("the machine to be seen as stopped, or to boot", func(context.Context) error {
		// An engine may have booted it again by itself.
		if now, err := m.try(bootID); err == nil && now != boot {
			return nil
		}
		if state := m.status().State; state != drivers.Stopped {
			return fmt.Errorf("it is %s", state)
		}
		return nil
	})
	start(m)
	expectEqual(t, "the file", "written", m.run("cat /var/kept"))
}

func network(t *testing.T, s subject) {
	ours, theirs := newCluster(t, s, 2), newCluster(t, s, 3)[2]
	start(ours...)
	start(theirs)
	greet := func(to *machine) string {
		return fmt.Sprintf("timeout %d bash -c 'head -c 4 </dev/tcp/%s/22'", 2*s.traits.Slowdown, to.status().Address.Addr())
	}
	expectEqual(t, "a peer's greeting", "SSH-", ours[0].run(greet(ours[1])))
	expectEqual(t, "a peer's greeting", "SSH-", ours[1].run(greet(ours[0])))
	expectEqual(t, "a machine's own greeting", "SSH-", theirs.run(greet(theirs)))
	if _, err := ours[0].try(greet(theirs)); err == nil {
		t.Fatal("a machine reaches one in another cluster")
	}

	const port = 2222
	ours[1].run(fmt.Sprintf("/usr/sbin/sshd -o ListenAddress=%s:%d", ours[1].status().Address.Addr(), port))
	ours[1].target.Dial = func(ctx context.Context) (net.Conn, error) { return s.driver.Dial(ctx, ours[1].Machine, port) }
	ours[1].await("another port", func(context.Context) error { _, err := ours[1].try("true"); return err })
	if conn, err := s.driver.Dial(t.Context(), ours[0].Machine, port); err == nil {
		t.Fatal("a closed port takes connections", conn.Close())
	}
}

func sizes(t *testing.T, s subject) {
	m := newCluster(t, s, 1)[0]
	// The kernel and the file system reserve some space, so up to 15% may be missing.
	expectAbout := func(what string, want int, script string) {
		if got, err := strconv.Atoi(m.run(script)); err != nil || got > want || got < want*85/100 {
			t.Fatalf("the machine has %d MiB of %s, want %d (%v)", got, what, want, err)
		}
	}
	for step := range 3 {
		m.CPUs, m.MemoryMiB = 1+step%2, 1024+512*step
		if s.traits.Image == imageform.Disk {
			m.DiskMiB = 4096 << step
		}
		start(m)
		expectEqual(t, "the CPUs", strconv.Itoa(m.CPUs), m.run(workload.CPUsScript))
		expectAbout("memory", m.MemoryMiB, workload.MemoryMiBScript)
		if m.DiskMiB != 0 {
			expectAbout("disk", m.DiskMiB, "df -m --output=size /var | tail -n 1")
		}
		// The file is not synced, so it survives only if a driver that restarts the machine shuts it down cleanly.
		expectEqual(t, "the steps on disk", strconv.Itoa(step+1), m.run("echo >>/var/steps; wc -l </var/steps"))
		if step == 0 {
			m.stop()
		}
	}
}

func deleteOne(t *testing.T, s subject) {
	machines := newCluster(t, s, 2)
	first, second := machines[0], machines[1]
	start(first, second)
	first.run("touch /etc/first /var/first")
	first.run("for dir in /sys/fs/cgroup /sys/fs/cgroup/*/; do [ ! -e $dir/cgroup.procs ] || mkdir -p $dir/first; done")
	expectEqual(t, "the first machine's cgroups on the second", "", second.run("find /sys/fs/cgroup -name first"))
	boot := second.run(bootID)

	first.delete()
	if _, err := os.Stat(first.NodeDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the deleted machine's directory is still there (%v)", err)
	}
	expectEqual(t, "the other machine's boot", boot, second.run(bootID))
	start(first)
	for _, m := range machines {
		expectEqual(t, "the first machine's files on "+m.Name, "", m.run("ls /etc/first /var/first 2>/dev/null || true"))
	}
}
