package harness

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

	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/suites/witness"
)

// Flusher is a pod without a controller that takes a while to end, and keeps a journal of how it was treated.
type Flusher struct {
	Pod
	node string
	uid  types.UID
	urls []string
}

const (
	flusherImage = "drydock.internal/flusher:1"
	// journalDir is below one of the few directories that every tool's nodes keep.
	journalDir = "/var/lib/kubelet/conformance-journals"
	// Journal is a Flusher's own, within its pod.
	Journal = DataDir + "/journal"
)

// LoadFlusher gives every node the image of a Flusher, whose stop signal is SIGQUIT.
func (l *Lab) LoadFlusher(ctx context.Context) {
	ginkgo.GinkgoHelper()
	Must(l.Tool.LoadImage(ctx, l.SaveImage(flusherImage, l.WorkloadImage(func(config *v1.Config) { config.StopSignal = "SIGQUIT" }))))
}

// RunFlusher starts one with a preStop hook and ample grace. After its stop signal
// it takes that long, and then requests the API's Service by name and the other URLs.
func (l *Lab) RunFlusher(ctx context.Context, name, node string, takes time.Duration, edit func(*corev1.PodSpec), urls ...string) Flusher {
	ginkgo.GinkgoHelper()
	f := Flusher{node: node, urls: append([]string{witness.ServiceURL}, urls...)}
	f.Pod = l.RunPod(ctx, name, node, func(spec *corev1.PodSpec) {
		WithVolume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: journalDir + "/" + name, Type: new(corev1.HostPathDirectoryOrCreate)}})(spec)
		spec.TerminationGracePeriodSeconds = new(int64((takes + 3*l.Timeouts.Request + l.Timeouts.Quiet).Seconds()))
		container := &spec.Containers[0]
		container.Image, container.Args = flusherImage, append([]string{"flush", name, Journal, takes.String()}, f.urls...)
		container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{workload.Binary, "note", Journal, name + " ran its hook"}}}}
		if edit != nil {
			edit(spec)
		}
	})
	f.uid = f.object(ctx).UID
	return f
}

func (f Flusher) object(ctx context.Context) *corev1.Pod {
	ginkgo.GinkgoHelper()
	pod, err := f.lab.API.CoreV1().Pods(f.lab.Namespace(ctx)).Get(ctx, f.Name, metav1.GetOptions{})
	Must(err)
	return pod
}

// TakeJournal returns the lines since the last call. The node must run.
func (f Flusher) TakeJournal(ctx context.Context) []string {
	ginkgo.GinkgoHelper()
	file := journalDir + "/" + f.Name + "/journal"
	return strings.Split(f.lab.Exec(ctx, f.node, fmt.Sprintf("touch %[1]s && cat %[1]s && rm %[1]s", file)), "\n")
}

// ExpectEndedGracefully checks, once its node runs again, that the pod has had one graceful end, and is back.
// The further lines are those that the journal must have after the pod's own.
func (f Flusher) ExpectEndedGracefully(ctx context.Context, further ...string) {
	ginkgo.GinkgoHelper()
	want := []string{f.Name + " ran its hook", f.Name + " got quit"}
	for _, url := range f.urls {
		want = append(want, f.Name+" reached "+url)
	}
	Same("how the pod "+f.Name+" ended", slices.Concat(want, []string{f.Name + " flushed"}, further), f.TakeJournal(ctx))
	Same("the UID of the pod "+f.Name, f.uid, f.object(ctx).UID)
	f.Ask(ctx, "/")
}
