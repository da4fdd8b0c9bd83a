package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// Container is what the runtime knows of a container. Unlike a pod's status in
// the API, it cannot be left over from before a restart.
type Container struct {
	ID      string
	Running bool
	Exited  bool
	// Started is by the node's clock, and is set once it has run.
	Started time.Time
	// ExitCode and Ran are set once it has exited.
	ExitCode int32
	Ran      time.Duration
	LogPath  string
	// Message is the runtime's own, such as why it could not start the process.
	Message string
}

// Failed reports whether it has ended by a fault of its own. That excludes
// a container that was killed, and one whose start was cancelled because the kubelet was stopped.
func (c Container) Failed() bool {
	const killed, terminated = 137, 143
	return c.Exited && c.ExitCode != killed && c.ExitCode != terminated && !strings.Contains(c.Message, context.Canceled.Error())
}

// PodMatch selects pods by their runtime labels and their annotations.
type PodMatch func(labels, annotations map[string]string) bool

// WithUID matches the pod that has the UID in the API.
func WithUID(uid string) PodMatch { return WithLabel("io.kubernetes.pod.uid", uid) }

// WithLabel matches pods that have the label.
func WithLabel(key, value string) PodMatch {
	return func(labels, _ map[string]string) bool { return labels[key] == value }
}

// WithAnnotation matches pods that have the annotation.
func WithAnnotation(key, value string) PodMatch {
	return func(_, annotations map[string]string) bool { return annotations[key] == value }
}

// Container returns the newest container of a pod that is up in this boot, or
// a zero Container if there is none yet.
func (n *Node) Container(ctx context.Context, match PodMatch) (Container, error) {
	containers, err := n.Containers(ctx, match)
	if len(containers) == 0 {
		return Container{}, err
	}
	return containers[0], err
}

// Containers is Container for every pod that matches.
func (n *Node) Containers(ctx context.Context, match PodMatch) ([]Container, error) {
	pods, err := n.Runtime().ListPodSandbox(ctx, &cri.ListPodSandboxRequest{
		Filter: &cri.PodSandboxFilter{State: &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY}},
	})
	if err != nil {
		return nil, n.runtimeError(err)
	}
	var containers []Container
	for _, pod := range pods.Items {
		if match(pod.Labels, pod.Annotations) {
			container, err := n.newest(ctx, pod.Id)
			if err != nil {
				return nil, err
			}
			containers = append(containers, container)
		}
	}
	return containers, nil
}

func (n *Node) newest(ctx context.Context, podID string) (Container, error) {
	runtime := n.Runtime()
	list, err := runtime.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{PodSandboxId: podID}})
	if err != nil || len(list.Containers) == 0 {
		return Container{}, n.runtimeError(err)
	}
	newest := slices.MaxFunc(list.Containers, func(a, b *cri.Container) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	response, err := runtime.ContainerStatus(ctx, &cri.ContainerStatusRequest{ContainerId: newest.Id})
	if err != nil {
		return Container{}, n.runtimeError(err)
	}
	status := response.Status
	return Container{
		ID: status.Id, LogPath: status.LogPath, ExitCode: status.ExitCode, Message: status.Message,
		Running: status.State == cri.ContainerState_CONTAINER_RUNNING,
		Exited:  status.State == cri.ContainerState_CONTAINER_EXITED,
		Started: time.Unix(0, status.StartedAt),
		Ran:     time.Duration(status.FinishedAt - cmp.Or(status.StartedAt, status.CreatedAt)),
	}, nil
}

// StopPods ends the pods in kube-system that have the labels, without telling the kubelet, and returns their UIDs.
func (n *Node) StopPods(ctx context.Context, labels map[string]string, grace time.Duration) (uids []string, err error) {
	runtime := n.Runtime()
	selector := map[string]string{"io.kubernetes.pod.namespace": "kube-system"}
	maps.Copy(selector, labels)
	pods, err := runtime.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{Filter: &cri.PodSandboxFilter{LabelSelector: selector}})
	if err != nil {
		return nil, n.runtimeError(err)
	}
	for _, pod := range pods.Items {
		list, err := runtime.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{PodSandboxId: pod.Id}})
		if err != nil {
			return nil, n.runtimeError(err)
		}
		for _, container := range list.Containers {
			// A container that does not stop here is killed with its sandbox.
			_, _ = runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: container.Id, Timeout: int64(grace.Seconds())})
		}
		if _, err := runtime.StopPodSandbox(ctx, &cri.StopPodSandboxRequest{PodSandboxId: pod.Id}); err != nil {
			return nil, n.runtimeError(err)
		}
		if pod.State == cri.PodSandboxState_SANDBOX_READY {
			uids = append(uids, pod.Metadata.Uid)
		}
	}
	return uids, nil
}

func (n *Node) runtimeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("containerd on %s: %w", n.Name, err)
}

// ContainerLog returns the last lines that a container printed.
func (n *Node) ContainerLog(ctx context.Context, path string, lines int) (string, error) {
	out, err := n.Run(ctx, "tail", "-n", fmt.Sprint(lines), "--", path)
	var text strings.Builder
	for line := range strings.Lines(out) {
		// The runtime puts a time, a stream and a tag before each line.
		fields := strings.SplitN(line, " ", 4)
		text.WriteString(fields[len(fields)-1])
	}
	return strings.TrimSpace(text.String()), err
}
