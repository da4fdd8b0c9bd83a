package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/listeners"
	"github.com/drydock/drydock/lifecycle/internal/addons"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (r *run) syncAddons(ctx context.Context) error {
	return each(ctx, spec.AddonNames(), func(ctx context.Context, name string) error {
		addon := addons.Named(name)
		wanted, enabled := r.state.Spec.Addon(name)
		if !enabled {
			if err := addon.Remove(ctx, r.objects); err != nil {
				return err
			}
			return r.removePods(ctx, addon.Selector())
		}
		if err := r.placeAddon(ctx, addon, wanted.Image); err != nil {
			return err
		}
		what, serves := "the metrics server", r.hasMetrics
		if name == spec.Ingress {
			what, serves = "the ingress controller", func(ctx context.Context) error {
				return r.answers(ctx, "http://"+forward.Address(r.state.Ports[httpRoute]))
			}
		}
		return r.await(ctx, r.lead(), what, func(ctx context.Context) error {
			if err := r.diagnose().Deployment(ctx, addon.Deployment); err != nil {
				return err
			}
			return serves(ctx)
		})
	})
}

// placeAddon gives every node the addon's own image, unless another is named, and applies its objects.
func (r *run) placeAddon(ctx context.Context, addon addons.Addon, image string) error {
	if addon.Name == spec.Ingress {
		if err := r.checkIngressPorts(ctx); err != nil {
			return err
		}
	}
	own := nodeimage.AddonRef(addon.Name)
	archive := sync.OnceValues(func() (string, error) { return r.Images.Addon(ctx, addon.Name) })
	if err := each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if present, err := n.HasImage(ctx, own); err != nil || present || image != "" {
			return err
		}
		file, err := archive()
		if err != nil {
			return err
		}
		return n.LoadImage(ctx, file)
	}); err != nil {
		return err
	}
	return addon.Apply(ctx, r.objects, cmp.Or(image, own))
}

// hasMetrics asks what "kubectl top node" does.
func (r *run) hasMetrics(ctx context.Context) error {
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if err := r.api.CoreV1().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes", n.Name).MaxRetries(0).Do(ctx).Error(); err != nil {
			return fmt.Errorf("its pod is ready, but the API has no figures for %s: %w", n.Name, err)
		}
		return nil
	})
}

// checkIngressPorts looks for what the scheduler would not object to. A pod that holds the ports on the
// first node would get the host's requests, while the controller ran on another. And the controller's ports
// are address translations, which would silently take the traffic of a program on any node that it moves to.
func (r *run) checkIngressPorts(ctx context.Context) error {
	pods, err := r.api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: "spec.nodeName=" + r.stored.Name, LabelSelector: "app.kubernetes.io/name!=" + addons.Named(spec.Ingress).Deployment,
	})
	if err != nil {
		return err
	}
	if taken := diagnose.TakenPort("the ingress controller", []string{"80/TCP", "443/TCP"}, r.stored.Name, pods.Items); taken != nil {
		return taken
	}
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		out, err := n.Run(ctx, "sh", "-c", listeners.Script)
		if taken := listeners.Among(strings.Split(out, "\n"), 80, 443); taken != nil {
			return fault.New(fault.PodPort, "the ingress controller cannot run on %s: %s", n.Name, strings.Join(taken, ", and ")).
				Advise("Stop that program, or move it to another port.")
		}
		return err
	})
}

// answers takes the user's own path, from the host. Any status will do.
func (r *run) answers(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, r.slowed(2*time.Second))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return err
	}
	// A name that no rule has, so that no backend of the user's is involved.
	request.Host = "probe.drydock.internal"
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("its pod is ready, but %s does not answer: %w", url, err)
	}
	return response.Body.Close()
}
