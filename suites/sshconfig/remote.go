package sshconfig

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/fixtures/testhost"
	"github.com/drydock/drydock/internal/suites/harness"
)

// server is a machine as its owner reaches it, past the tool.
type server struct {
	home
	tool.Machine
}

func (s server) try(ctx context.Context, script string) (string, error) {
	out, err := s.lab.Sandbox.Run(ctx, nil, s.realSSH, "-F", os.DevNull, "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", "-o", "StrictHostKeyChecking=no",
		"-o", "UserKnownHostsFile="+os.DevNull, "-i", s.Key, "ssh://"+s.Address, shell.Join("sudo", "-n", "sh", "-ec", script))
	return strings.TrimSpace(out), err
}

func (s server) run(ctx context.Context, script string) string {
	GinkgoHelper()
	out, err := s.try(ctx, script)
	harness.Arrange(err)
	return out
}

func (s server) snapshot(ctx context.Context) []string {
	return strings.Split(s.run(ctx, testhost.SnapshotScript), "\n")
}

// reboot returns the new boot ID.
func (s server) reboot(ctx context.Context) (boot string) {
	const read = "cat /proc/sys/kernel/random/boot_id"
	before := s.run(ctx, read)
	s.run(ctx, "systemd-run --on-active=100ms --timer-property=AccuracySec=1ms systemctl reboot")
	Eventually(ctx, func() (_ string, err error) {
		boot, err = s.try(ctx, "systemctl is-system-running --wait >/dev/null || true; "+read)
		return boot, err
	}).WithTimeout(2*s.lab.Timeouts.Workload).ShouldNot(Equal(before), "the boot ID")
	return boot
}

func remote(ctx context.Context, lab *harness.Lab) {
	s := server{newHome(lab), lab.Sandbox.Machines[0]}
	s.writeHostileConfig()
	// So that the snapshots differ by the tool's doing, and not by a boot's.
	s.reboot(ctx)
	pristine := s.snapshot(ctx)

	lab.Start(ctx, tool.StartOptions{})
	lab.Serve(ctx, 1, "web")
	expectKept := lab.Remember(ctx)

	By("rebooting the machine")
	boot := s.reboot(ctx)
	lab.Start(ctx, tool.StartOptions{})
	harness.Same("the node's boot ID", boot, lab.ReadyNodes(ctx, 1)[0].Status.NodeInfo.BootID)
	lab.ExpectServing(ctx, "web", 1)

	lab.Stop(ctx)
	for _, rescue := range []struct{ what, file, make, named string }{
		{"machine ID", "/etc/machine-id", "echo 0123456789abcdef0123456789abcdef >/run/rescue", "(?i)machine.id"},
		{"host key", "/etc/rented/host_key", "ssh-keygen -q -t ed25519 -N '' -f /run/rescue; rm /run/rescue.pub", "(?i)host key"},
	} {
		By("giving the machine another " + rescue.what)
		s.run(ctx, rescue.make+"; mount --bind /run/rescue "+rescue.file+"; systemctl restart rented")
		before := s.snapshot(ctx)
		startErr, deleteErr := lab.Tool.Start(ctx, tool.StartOptions{}), lab.Tool.Delete(ctx)
		after := s.snapshot(ctx)
		s.run(ctx, "umount "+rescue.file+"; rm /run/rescue; systemctl restart rented")
		Expect(startErr).To(MatchError(MatchRegexp(rescue.named)), "start")
		Expect(deleteErr).To(MatchError(MatchRegexp(rescue.named)), "delete")
		harness.Same("the machine that was refused", before, after)
	}
	lab.Start(ctx, tool.StartOptions{})
	lab.ExpectServing(ctx, "web", 1)
	expectKept()

	By("deleting the cluster")
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the machine", pristine, s.snapshot(ctx))
	Expect(s.files()).NotTo(HaveKey("proxy-was-used"))
}

func jump(ctx context.Context, lab *harness.Lab) {
	h := newHome(lab)
	machines := lab.Sandbox.Machines
	target, targetErr := url.Parse("ssh://" + machines[0].Address)
	via, viaErr := url.Parse("ssh://" + machines[1].Address)
	harness.Arrange(targetErr)
	harness.Arrange(viaErr)
	// Only the jump host knows this name.
	bastion := server{h, machines[1]}
	DeferCleanup(func(ctx context.Context) { bastion.run(ctx, "sed -i /behind.test/d /etc/hosts") })
	bastion.run(ctx, "echo "+target.Hostname()+" behind.test >>/etc/hosts")
	h.write("named", fmt.Sprintf(`Host node
  HostName behind.test
  Port %s
  ProxyJump bastion
Host bastion
  HostName %s
  Port %s
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
Host *
  User %s
  IdentityFile %q
`, target.Port(), via.Hostname(), via.Port(), target.User, machines[0].Key))
	// The user's own config must still count for nothing.
	h.writeHostileConfig()
	lab.Sandbox.Machines = []tool.Machine{{Address: "node", Config: h.path("named")}}
	// Before the name goes, and the way with it.
	DeferCleanup(func(ctx context.Context) { harness.Must(lab.Tool.Delete(ctx)) })

	lab.Start(ctx, tool.StartOptions{})
	lab.Restart(ctx)
	expectLogin(ctx, lab)
	harness.Same("the node's address", target.Hostname(), harness.Address(lab.ReadyNodes(ctx, 1)[0]))
	Expect(h.files()).NotTo(HaveKey("proxy-was-used"))
}
