package ingress

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/fakeservices"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func slowPull(f *framework.Framework) {
	It("ingress/slow-pull: A controller image that downloads slowly but steadily shows progress and then serves.",
		f.Promise(promise.Needs(tool.TestHost, tool.IngressAddon, tool.IngressImage)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Outside: tool.Online})
			f.Serve(ctx, 1, "web")
			archive, err := f.Tool.ControllerArchive(ctx)
			framework.Arrange(err)
			// The download outlasts the time allowed for naming a cause, so a tool that mistakes slow for stuck fails.
			download := f.Timeouts.Cause * 5 / 4
			registry := fakeservices.NewRegistry(ctx, f, "", archive, download)

			By("enabling ingress with an image that downloads slowly")
			var shown strings.Builder
			f.Sandbox.Progress = &shown
			began := time.Now()
			framework.Must(f.Tool.EnableIngress(ctx, registry.Image))
			f.Sandbox.Progress = nil
			Expect(time.Since(began)).To(BeNumerically(">", download*9/10), "enabling returned before the image could have arrived")
			amounts := regexp.MustCompile(`\d+(\.\d+)? ?([kKMG]i?B|%)`).FindAllString(shown.String(), -1)
			Expect(len(slices.Compact(slices.Sorted(slices.Values(amounts))))).To(BeNumerically(">=", 4), "the different amounts in:\n%s", &shown)

			routeToWeb(ctx, f)
			expectWeb(ctx, f)
		})
}
