package framework

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/suites/internal/probe"
)

// Flusher is a pod without a controller that is slow to terminate, like a database flushing its data. It records
// its preStop hook, its stop signal and its last requests in a journal file on the node.
type Flusher struct {
	Pod
	node string
	uid  types.UID
	urls []string
}

const (
	flusherImage = "drydock.internal/flusher:1"
	// Journal is the path of a Flusher's journal inside its pod.
	Journal = DataDir + "/journal"
)

// LoadFlusher gives every node the image of a Flusher, whose stop signal is SIGQUIT.
func (f *Framework) LoadFlusher(ctx context.Context) {
	ginkgo.GinkgoHelper()
	Must(f.Tool.LoadImage(ctx, f.SaveImage(flusherImage, f.WorkloadImage(func(config *v1.Config) { config.StopSignal = "SIGQUIT" }))))
}

// RunFlusher starts a Flusher with a preStop hook and an ample grace period. After its stop signal it
// waits for takes, and then requests the kubernetes Service by name, and the urls.
func (f *Framework) RunFlusher(ctx context.Context, name, node string, takes time.Duration, edit func(*corev1.PodSpec), urls ...string) Flusher {
	ginkgo.GinkgoHelper()
	p := Flusher{node: node, urls: append([]string{probe.ServiceURL}, urls...)}
	p.Pod = f.RunPod(ctx, name, node, func(spec *corev1.PodSpec) {
		WithNodeDir(KeptDir + "/" + name)(spec)
		spec.TerminationGracePeriodSeconds = new(int64((takes + 3*f.Timeouts.Request + f.Timeouts.Quiet).Seconds()))
		container := &spec.Containers[0]
		container.Image, container.Args = flusherImage, append([]string{"flush", name, Journal, takes.String()}, p.urls...)
		container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{workload.Binary, "note", Journal, name + " ran its hook"}}}}
		if edit != nil {
			edit(spec)
		}
	})
	p.uid = p.object(ctx).UID
	return p
}

func (p Flusher) object(ctx context.Context) *corev1.Pod {
	ginkgo.GinkgoHelper()
	pod, err := p.framework.API.CoreV1().Pods(p.framework.Namespace(ctx)).Get(ctx, p.Name, metav1.GetOptions{})
	Must(err)
	return pod
}

// TakeJournal returns the journal's lines and empties it. The node must be running.
func (p Flusher) TakeJournal(ctx context.Context) []string {
	ginkgo.GinkgoHelper()
	file := KeptDir + "/" + p.Name + "/journal"
	return strings.Split(p.framework.Exec(ctx, p.node, fmt.Sprintf("if [ -e %[1]s ]; then cat %[1]s && rm %[1]s; fi", file)), "\n")
}

// ExpectEndedGracefully checks that the pod terminated gracefully exactly once and is running again. Its
// node must be running. The further lines must follow the pod's own in the journal.
func (p Flusher) ExpectEndedGracefully(ctx context.Context, further ...string) {
	ginkgo.GinkgoHelper()
	want := []string{p.Name + " ran its hook", p.Name + " got quit"}
	for _, url := range p.urls {
		want = append(want, p.Name+" reached "+url)
	}
	Same("how the pod "+p.Name+" ended", slices.Concat(want, []string{p.Name + " flushed"}, further), p.TakeJournal(ctx))
	Same("the UID of the pod "+p.Name, p.uid, p.object(ctx).UID)
	p.Ask(ctx, "/")
}
