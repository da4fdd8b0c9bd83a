// Package machine checks the machines below a cluster. Its promises start no Kubernetes, so they also suit a slow or new driver.
package machine

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/logins"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/sshconfig"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("Machines without Kubernetes", promise.Profile("machine"), func() {
		login(f)
		identity(f)
		usersConfig(f)
		network(f)
	})
}

// start starts that many machines, and returns their names.
func start(ctx context.Context, f *framework.Framework, count int) []string {
	GinkgoHelper()
	By("starting the machines")
	options := tool.StartOptions{Nodes: count, NoKubernetes: true}
	// In the test host for VirtualBox, machines with two CPUs do not finish booting.
	if f.Has(tool.Sizes) {
		options.CPUs = 1
	}
	framework.Must(f.Tool.Start(ctx, options))
	names := f.NodeNames(ctx)
	Expect(names).To(HaveLen(count), "the machines that the tool lists")
	return names
}

// restart stops and starts the machines, and proves that each has booted again. An existing machine need not have.
func restart(ctx context.Context, f *framework.Framework) {
	GinkgoHelper()
	// Containers may share the host's boot ID, so the start time of process 1 is added.
	const boot = "cat /proc/sys/kernel/random/boot_id && cut -d ' ' -f 22 /proc/1/stat"
	before := map[string]string{}
	for _, name := range f.NodeNames(ctx) {
		before[name] = f.Exec(ctx, name, boot)
	}
	f.Stop(ctx)
	By("starting the machines again")
	framework.Must(f.Tool.Start(ctx, tool.StartOptions{}))
	for name, earlier := range before {
		if f.Exec(ctx, name, boot) == earlier && !f.Has(tool.WholeMachine) {
			Fail(name + " was not restarted by stop and start")
		}
	}
}

func login(f *framework.Framework) {
	It("machine/login: Without Kubernetes, the same client key logs in to a machine after a restart, and it presents the same host key. No other key logs in.",
		f.Promise(promise.Needs(tool.NoKubernetes, tool.Restart, tool.SSH)),
		func(ctx context.Context) {
			start(ctx, f, 1)
			keys := logins.ReadKeys(ctx, f)
			first := keys.LogIn(ctx, f)
			restart(ctx, f)
			framework.Same("the machine's host key and name", first, keys.LogIn(ctx, f))
			logins.ExpectExclusive(ctx, f, first)
		})
}

func usersConfig(f *framework.Framework) {
	It("machine/ssh-config: Without Kubernetes, and with a user SSH config that breaks plain ssh for all hosts, start, ssh, stop and start all work.",
		f.Promise(promise.Needs(tool.NoKubernetes, tool.Restart, tool.SSH)),
		func(ctx context.Context) {
			sshconfig.ExpectIsolated(ctx, f, func() {
				start(ctx, f, 1)
				restart(ctx, f)
				logins.ExpectExclusive(ctx, f, logins.ReadKeys(ctx, f).LogIn(ctx, f))
			})
		})
}
