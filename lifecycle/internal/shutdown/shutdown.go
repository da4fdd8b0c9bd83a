// Package shutdown ends a node's pods as Kubernetes would, before the node is powered off.
//
// The kubelet's own graceful shutdown marks the pods Failed, so those without a controller would
// never come back. Instead, the kubelet is stopped and its part is done here, through the CRI.
package shutdown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Request is for ending the pods on some nodes.
type Request struct {
	Nodes []*node.Node
	// Connect may fail. Pods then still get their hooks and grace periods, but not their order.
	Connect func(context.Context) (kubernetes.Interface, error)
	// MaxGrace, if set, shortens every longer grace period.
	MaxGrace *time.Duration
	// Timeout is for one request to a node or to the API.
	Timeout  time.Duration
	Progress *progress.Reporter
}

// EndPods returns when the users' pods have ended. drydock's own, which are the API, DNS and
// Services, run on. A failure on one node or pod does not spare the others.
func (r Request) EndPods(ctx context.Context) error {
	var (
		mu   sync.Mutex
		pods []*pod
	)
	listErr := parallel.All(r.Nodes, func(n *node.Node) error {
		found, err := r.takeOver(ctx, n)
		mu.Lock()
		defer mu.Unlock()
		pods = append(pods, found...)
		return err
	})
	if len(pods) == 0 {
		return listErr
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if api, err := r.Connect(ctx); err == nil {
		background.Go(func() { r.renewLeases(ctx, api) })
		listErr = errors.Join(listErr, r.describe(ctx, api, pods))
	}
	return errors.Join(listErr, r.endInTurns(ctx, pods))
}

// takeOver stops the kubelet, which would restart the containers, and returns the pods that it ran.
func (r Request) takeOver(ctx context.Context, n *node.Node) ([]*pod, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*r.Timeout)
	defer cancel()
	if n.Paused {
		if err := n.Resume(ctx); err != nil {
			return nil, err
		}
	}
	if err := kubeadm.StopKubelet(ctx, n); err != nil {
		return nil, err
	}
	pods, err := runningPods(ctx, host{runtime: n.Runtime(), dial: n.DialContext, address: n.IP()})
	if err != nil {
		return nil, fmt.Errorf("containerd on %s: %w", n.Name, err)
	}
	return pods, nil
}

// renewLeases does so for the stopped kubelets. After 50 s without, the controller
// manager would take the nodes' pods, CoreDNS among them, out of their Services.
func (r Request) renewLeases(ctx context.Context, api kubernetes.Interface) {
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		for _, n := range r.Nodes {
			// The next tick is the retry.
			_, _ = api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, n.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
}

func (r Request) endInTurns(ctx context.Context, pods []*pod) (err error) {
	for turn := client; turn <= system; turn++ {
		due := slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return p.turn != turn })
		for _, p := range due {
			if r.MaxGrace != nil {
				p.limit(*r.MaxGrace)
			}
		}
		stopReporting := r.report(due)
		err = errors.Join(err, parallel.All(due, func(p *pod) error { return p.end(ctx, r.Timeout) }))
		stopReporting()
	}
	return err
}

// report names, now and then, the pods that have yet to end.
func (r Request) report(pods []*pod) (stop func()) {
	const first, later, most = time.Second, 10 * time.Second, 10
	began, done := time.Now(), make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for pause := first; ; pause = later {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			var names []string
			for _, p := range pods {
				if !p.ended.Load() {
					names = append(names, fmt.Sprintf("%s (up to %s more)", p, max(p.grace-time.Since(began), 0).Round(time.Second)))
				}
			}
			if slices.Sort(names); len(names) > most {
				names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
			}
			r.Progress.Note("waiting for pods to terminate: %s; --grace-period shortens this", strings.Join(names, ", "))
		}
	})
	return func() {
		close(done)
		reporting.Wait()
	}
}
