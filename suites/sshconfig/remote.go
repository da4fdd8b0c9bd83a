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
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// server is an existing machine, reached directly over SSH and not through the tool.
type server struct {
	home
	tool.Machine
}

func (s server) try(ctx context.Context, script string) (string, error) {
	out, err := s.f.Sandbox.Run(ctx, nil, s.realSSH, "-F", os.DevNull, "-o", "BatchMode=yes", "-o", "ConnectTimeout=5", "-o", "StrictHostKeyChecking=no",
		"-o", "UserKnownHostsFile="+os.DevNull, "-i", s.Key, "ssh://"+s.Address, shell.Join("sudo", "-n", "sh", "-ec", script))
	return strings.TrimSpace(out), err
}

func (s server) run(ctx context.Context, script string) string {
	GinkgoHelper()
	out, err := s.try(ctx, script)
	framework.Arrange(err)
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
	}).WithTimeout(2*s.f.Timeouts.Workload).ShouldNot(Equal(before), "the boot ID")
	return boot
}

func remote(f *framework.Framework) {
	It("sshconfig/remote: An existing machine on a non-default port and user is provisioned, survives a proven reboot, is refused, unchanged, when it is not the system it was, and is as before after delete.",
		f.Promise(promise.Needs(tool.TestHost, tool.Remote, tool.Restart)),
		func(ctx context.Context) {
			s := server{newHome(f), f.Sandbox.Machines[0]}
			s.writeHostileConfig()
			// The machine is rebooted first, so that what a reboot changes is not blamed on the tool.
			s.reboot(ctx)
			pristine := s.snapshot(ctx)

			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			expectKept := f.Remember(ctx)

			By("rebooting the machine")
			boot := s.reboot(ctx)
			f.Start(ctx, tool.StartOptions{})
			framework.Same("the node's boot ID", boot, f.ReadyNodes(ctx, 1)[0].Status.NodeInfo.BootID)
			f.ExpectServing(ctx, "web", 1)

			f.Stop(ctx)
			for _, rescue := range []struct{ what, file, make, named string }{
				{"machine ID", "/etc/machine-id", "echo 0123456789abcdef0123456789abcdef >/run/rescue", "(?i)machine.id"},
				{"host key", "/etc/rented/host_key", "ssh-keygen -q -t ed25519 -N '' -f /run/rescue; rm /run/rescue.pub", "(?i)host key"},
			} {
				By("giving the machine another " + rescue.what)
				s.run(ctx, rescue.make+"; mount --bind /run/rescue "+rescue.file+"; systemctl restart rented")
				before := s.snapshot(ctx)
				startErr, deleteErr := f.Tool.Start(ctx, tool.StartOptions{}), f.Tool.Delete(ctx)
				after := s.snapshot(ctx)
				s.run(ctx, "umount "+rescue.file+"; rm /run/rescue; systemctl restart rented")
				Expect(startErr).To(MatchError(MatchRegexp(rescue.named)), "start")
				Expect(deleteErr).To(MatchError(MatchRegexp(rescue.named)), "delete")
				framework.Same("the machine that was refused", before, after)
			}
			f.Start(ctx, tool.StartOptions{})
			f.ExpectServing(ctx, "web", 1)
			expectKept()

			By("deleting the cluster")
			framework.Must(f.Tool.Delete(ctx))
			framework.Same("the machine", pristine, s.snapshot(ctx))
			Expect(s.files()).NotTo(HaveKey("proxy-was-used"))
		})
}

func jump(f *framework.Framework) {
	It("sshconfig/jump: An SSH config that the user names supplies an alias and a jump host, and their own still has no effect.",
		f.Promise(promise.Needs(tool.TestHost, tool.SSHConfigFile, tool.Restart)),
		func(ctx context.Context) {
			h := newHome(f)
			machines := f.Sandbox.Machines
			target, targetErr := url.Parse("ssh://" + machines[0].Address)
			via, viaErr := url.Parse("ssh://" + machines[1].Address)
			framework.Arrange(targetErr)
			framework.Arrange(viaErr)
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
			f.Sandbox.Machines = []tool.Machine{{Address: "node", Config: h.path("named")}}
			// The cluster must be deleted while the jump host still resolves the name.
			DeferCleanup(func(ctx context.Context) { framework.Must(f.Tool.Delete(ctx)) })

			f.Start(ctx, tool.StartOptions{})
			f.Restart(ctx)
			expectLogin(ctx, f)
			framework.Same("the node's address", target.Hostname(), framework.Address(f.ReadyNodes(ctx, 1)[0]))
			Expect(h.files()).NotTo(HaveKey("proxy-was-used"), "the tool went through the user's ssh_config")
		})
}
