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
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/outside"
)

func slowPull(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Outside: tool.Online})
	lab.Serve(ctx, 1, "web")
	archive, err := lab.Tool.ControllerArchive(ctx)
	harness.Arrange(err)
	// Longer than a tool may take to name a cause, so one that takes slow for stuck fails.
	download := lab.Timeouts.Cause * 5 / 4
	registry := outside.NewRegistry(ctx, lab, "", archive, download)

	By("enabling ingress with an image that downloads slowly")
	var shown strings.Builder
	lab.Sandbox.Progress = &shown
	began := time.Now()
	harness.Must(lab.Tool.EnableIngress(ctx, registry.Image))
	lab.Sandbox.Progress = nil
	Expect(time.Since(began)).To(BeNumerically(">", download*9/10), "enabling returned before the image could have arrived")
	amounts := regexp.MustCompile(`\d+(\.\d+)? ?([kKMG]i?B|%)`).FindAllString(shown.String(), -1)
	Expect(len(slices.Compact(slices.Sorted(slices.Values(amounts))))).To(BeNumerically(">=", 4), "the different amounts in:\n%s", &shown)

	routeToWeb(ctx, lab)
	expectWeb(ctx, lab)
}
