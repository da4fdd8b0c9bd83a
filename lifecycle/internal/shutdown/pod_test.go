package shutdown

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
)

// runtime keeps a list of what it was asked to do.
type runtime struct {
	cri.RuntimeServiceClient
	sandboxes  []*cri.PodSandbox
	containers []*cri.Container

	mu    sync.Mutex
	calls []string
}

func (r *runtime) note(format string, a, b string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, fmt.Sprintf(format, a, b))
}

func (r *runtime) ListPodSandbox(context.Context, *cri.ListPodSandboxRequest, ...grpc.CallOption) (*cri.ListPodSandboxResponse, error) {
	return &cri.ListPodSandboxResponse{Items: r.sandboxes}, nil
}

func (r *runtime) ListContainers(context.Context, *cri.ListContainersRequest, ...grpc.CallOption) (*cri.ListContainersResponse, error) {
	return &cri.ListContainersResponse{Containers: r.containers}, nil
}

// ExecSync takes as long as its command says.
func (r *runtime) ExecSync(ctx context.Context, request *cri.ExecSyncRequest, _ ...grpc.CallOption) (*cri.ExecSyncResponse, error) {
	r.note("%s hook %s", request.ContainerId, request.Cmd[0])
	takes, _ := time.ParseDuration(request.Cmd[0])
	select {
	case <-time.After(takes):
		return &cri.ExecSyncResponse{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// StopContainer takes a second.
func (r *runtime) StopContainer(_ context.Context, request *cri.StopContainerRequest, _ ...grpc.CallOption) (*cri.StopContainerResponse, error) {
	r.note("%s stop %s", request.ContainerId, fmt.Sprint(request.Timeout))
	time.Sleep(time.Second)
	return &cri.StopContainerResponse{}, nil
}

func (r *runtime) add(namespace, name string, annotations map[string]string, containers ...string) {
	r.sandboxes = append(r.sandboxes, &cri.PodSandbox{Id: name, Metadata: &cri.PodSandboxMetadata{Namespace: namespace, Name: name}, Annotations: annotations})
	for _, c := range containers {
		r.containers = append(r.containers, &cri.Container{Id: c, PodSandboxId: name, Metadata: &cri.ContainerMetadata{Name: c}, Annotations: annotations})
	}
}

func TestContainersGetWhatTheKubeletWouldGive(t *testing.T) {
	exec := func(takes string) string { return `{"exec":{"command":["` + takes + `"]}}` }
	for name, c := range map[string]struct {
		hook, grace string
		most        *time.Duration
		sidecars    []string
		want        string
		fails       bool
	}{
		"the default grace":          {want: "app stop 30"},
		"a hook counts against it":   {hook: exec("10s"), grace: "45", want: "app hook 10s, app stop 35"},
		"so does a sleep":            {hook: `{"sleep":{"seconds":5}}`, grace: "45", want: "app stop 40"},
		"a hook that hangs":          {hook: exec("1h"), grace: "45", want: "app hook 1h, app stop 2", fails: true},
		"a shorter limit":            {hook: exec("1s"), grace: "45", most: new(10 * time.Second), want: "app hook 1s, app stop 9"},
		"a longer limit":             {grace: "5", most: new(time.Minute), want: "app stop 5"},
		"no grace":                   {hook: exec("1s"), grace: "45", most: new(time.Duration(0)), want: "app stop 0"},
		"sidecars, the latest first": {grace: "45", sidecars: []string{"early", "late"}, want: "app stop 45, late stop 44, early stop 43"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &runtime{}
			r.add("default", "pod", map[string]string{preStopKey: c.hook, graceKey: c.grace}, append([]string{"app"}, c.sidecars...)...)
			pods, err := runningPods(t.Context(), host{runtime: r})
			if err != nil {
				t.Fatal(err)
			}
			pods[0].sidecars = c.sidecars
			err = Request{MaxGrace: c.most, Timeout: time.Minute, Progress: progress.New(io.Discard, 0)}.endInTurns(t.Context(), pods)
			if got := strings.Join(r.calls, ", "); got != c.want || (err != nil) != c.fails {
				t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
			}
		})
	}
}

func TestSystemPodsEndLastAndDrydocksOwnRunOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &runtime{}
		r.add("kube-system", "cni", nil, "cni")
		r.add("kube-system", "coredns", map[string]string{kubeadm.RevisionKey: "1"}, "coredns")
		r.add("default", "app", nil, "app")
		pods, err := runningPods(t.Context(), host{runtime: r})
		err = cmp.Or(err, Request{Timeout: time.Minute, Progress: progress.New(io.Discard, 0)}.endInTurns(t.Context(), pods))
		if got := strings.Join(r.calls, ", "); err != nil || got != "app stop 30, cni stop 30" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestADatabaseOutlastsItsServersAndTheirClients(t *testing.T) {
	labels := map[string]string{"app": "shop"}
	services := []corev1.Service{{Spec: corev1.ServiceSpec{Selector: labels}}, {}}
	claim := []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}}}
	for want, pod := range map[turn]corev1.Pod{
		client: {ObjectMeta: metav1.ObjectMeta{Labels: labels, Namespace: "other"}, Spec: corev1.PodSpec{Volumes: claim}},
		server: {ObjectMeta: metav1.ObjectMeta{Labels: labels}},
		store:  {ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Volumes: claim}},
		system: {Spec: corev1.PodSpec{Priority: new(int32(systemPriority))}},
	} {
		if got := turnOf(pod, services); got != want {
			t.Errorf("got turn %d, want %d", got, want)
		}
	}
}
