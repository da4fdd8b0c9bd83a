package shutdown

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
)

// The kubelet keeps these on each container, so that it too can end a pod without the API.
const (
	graceKey   = "io.kubernetes.pod.terminationGracePeriod"
	preStopKey = "io.kubernetes.container.preStopHandler"
	portsKey   = "io.kubernetes.container.ports"
)

// minGrace is what the kubelet leaves a container after its stop signal, however long its hook took.
const minGrace = 2 * time.Second

// host is the node that a pod runs on.
type host struct {
	runtime cri.RuntimeServiceClient
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	address string
}

type pod struct {
	host       host
	sandbox    *cri.PodSandbox
	containers []*cri.Container
	// grace covers hooks and signals together. A container has at least afterSignal of it after its signal.
	grace, afterSignal time.Duration
	turn               turn
	// sidecars names them in the order in which they started.
	sidecars []string
	ended    atomic.Bool
}

func (p *pod) String() string { return p.sandbox.Metadata.Namespace + "/" + p.sandbox.Metadata.Name }

// runningPods returns those that are not drydock's own.
func runningPods(ctx context.Context, h host) (pods []*pod, err error) {
	sandboxes, err := h.runtime.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	if err != nil {
		return nil, err
	}
	running, err := h.runtime.ListContainers(ctx, &cri.ListContainersRequest{
		Filter: &cri.ContainerFilter{State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING}},
	})
	if err != nil {
		return nil, err
	}
	for _, sandbox := range sandboxes.Items {
		p := &pod{host: h, sandbox: sandbox, grace: corev1.DefaultTerminationGracePeriodSeconds * time.Second, afterSignal: minGrace}
		p.containers = slices.DeleteFunc(slices.Clone(running.Containers), func(c *cri.Container) bool { return c.PodSandboxId != sandbox.Id })
		if len(p.containers) == 0 || sandbox.Annotations[kubeadm.RevisionKey] != "" {
			continue
		}
		if seconds, err := strconv.ParseInt(p.containers[0].Annotations[graceKey], 10, 64); err == nil {
			p.grace = time.Duration(min(seconds, math.MaxInt32)) * time.Second
		}
		if sandbox.Metadata.Namespace == metav1.NamespaceSystem {
			p.turn = system
		}
		pods = append(pods, p)
	}
	return pods, nil
}

func (p *pod) limit(most time.Duration) {
	p.grace, p.afterSignal = min(p.grace, most), min(p.afterSignal, most)
}

// end follows the kubelet: all hooks begin at once, and a sidecar gets its signal when
// the other containers, and the sidecars that started after it, have ended.
func (p *pod) end(ctx context.Context, timeout time.Duration) error {
	defer p.ended.Store(true)
	deadline := time.Now().Add(p.grace)
	inGrace, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	ended := map[*cri.Container]chan struct{}{}
	for _, c := range p.containers {
		ended[c] = make(chan struct{})
	}
	return parallel.All(p.containers, func(c *cri.Container) error {
		defer close(ended[c])
		hookErr := p.runHook(inGrace, c)
		if hookErr != nil {
			hookErr = fmt.Errorf("the preStop hook of %s in %s failed: %w", c.Metadata.Name, p, hookErr)
		}
		for _, other := range p.containers {
			if p.outlasts(c, other) {
				select {
				case <-ended[other]:
				case <-inGrace.Done():
				}
			}
		}
		left := max(time.Until(deadline), p.afterSignal).Round(time.Second)
		ctx, cancel := context.WithTimeout(ctx, left+timeout)
		defer cancel()
		// The runtime sends the stop signal of the container or its image, and kills it when the time is up.
		if _, err := p.host.runtime.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: c.Id, Timeout: int64(left.Seconds())}); err != nil {
			return errors.Join(hookErr, fmt.Errorf("stop %s in %s: %w", c.Metadata.Name, p, err))
		}
		return hookErr
	})
}

// outlasts reports whether c is a sidecar that other may need.
func (p *pod) outlasts(c, other *cri.Container) bool {
	own, others := slices.Index(p.sidecars, c.Metadata.Name), slices.Index(p.sidecars, other.Metadata.Name)
	return own >= 0 && (others < 0 || others > own)
}
