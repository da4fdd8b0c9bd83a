package stopstart

import (
	"context"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/suites/harness"
)

func graceful(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	lab.ExpectUsable(ctx, 1)
	lab.LoadFlusher(ctx)
	pod := lab.RunFlusher(ctx, "flusher", lab.NodeNames(ctx)[0], 12*time.Second, nil)
	lab.Restart(ctx)
	pod.ExpectEndedGracefully(ctx)
}

// withSidecarAndHTTPHook gives a Flusher a sidecar that ends at once, and has its hook made as a request to a named port.
func withSidecarAndHTTPHook(name string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) {
		main := &spec.Containers[0]
		spec.InitContainers = []corev1.Container{{
			Name: "sidecar", Image: workload.Image, ImagePullPolicy: corev1.PullNever, VolumeMounts: main.VolumeMounts,
			Args: []string{"await", "sidecar", harness.Journal}, RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		}}
		main.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: workload.Port}}
		query := url.Values{"path": {harness.Journal}, "text": {name + " ran its hook"}}
		main.Lifecycle.PreStop = &corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/note?" + query.Encode(), Port: intstr.FromString("http")}}
	}
}

func gracefulRestarts(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 2})
	lab.Serve(ctx, 2, "web")
	lab.LoadFlusher(ctx)
	worker := lab.NodeNames(ctx)[1]
	pod := lab.RunFlusher(ctx, "flusher", worker, 5*time.Second, withSidecarAndHTTPHook("flusher"), "http://web")
	expectGraceful := func() {
		GinkgoHelper()
		lab.Connect()
		pod.ExpectEndedGracefully(ctx, "sidecar got terminated")
		lab.ExpectServing(ctx, "web", 2)
	}

	By("stopping and starting " + worker)
	harness.Must(lab.Tool.StopNode(ctx, worker))
	harness.Must(lab.Tool.StartNode(ctx, worker))
	expectGraceful()
	if lab.Has(tool.Snapshots) {
		By("saving a snapshot")
		harness.Must(lab.Tool.Snapshot(ctx, tool.Save, "saved"))
		expectGraceful()
	}
	// Which of these restarts a node depends on the driver.
	changes := map[tool.Feature]tool.StartOptions{tool.Mounts: {Mount: filepath.Dir(lab.WriteFile("shared/file", "")) + ":/mnt/shared"}, tool.Sizes: {MemoryMiB: 4500}}
	for _, feature := range slices.Sorted(maps.Keys(changes)) {
		if lab.Has(feature) {
			By("changing the cluster's " + string(feature))
			process := pod.Ask(ctx, "/process")
			if lab.Start(ctx, changes[feature]); pod.Ask(ctx, "/process") != process {
				expectGraceful()
			}
		}
	}
}

func gracePeriod(ctx context.Context, lab *harness.Lab) {
	// The controller manager gives a silent node 50 s.
	const takes = 65 * time.Second
	lab.Start(ctx, tool.StartOptions{})
	lab.LoadFlusher(ctx)
	pod := lab.RunFlusher(ctx, "flusher", lab.NodeNames(ctx)[0], takes, nil)
	_, progress := lab.Command(ctx, "stop")
	lab.Start(ctx, tool.StartOptions{})
	pod.ExpectEndedGracefully(ctx)
	Expect(progress).To(ContainSubstring(lab.Namespace(ctx)+"/flusher"), "the progress of the stop")

	lab.Command(ctx, "stop", "--grace-period="+lab.Timeouts.Quiet.String())
	lab.Start(ctx, tool.StartOptions{})
	harness.Same("how the pod ended in a shortened stop", []string{"flusher ran its hook", "flusher got quit"}, pod.TakeJournal(ctx))
}
