package lifecycle

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/base/listeners"
	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/lifecycle/internal/addons"
	"github.com/drydock/drydock/internal/lifecycle/internal/forward"
	"github.com/drydock/drydock/internal/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/internal/lifecycle/internal/node"
	"github.com/drydock/drydock/internal/lifecycle/spec"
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
		return r.await(ctx, r.firstNode(), what, func(ctx context.Context) error {
			if err := r.diagnose().Deployment(ctx, addon.Deployment); err != nil {
				return err
			}
			return serves(ctx)
		})
	})
}

// placeAddon gives the first node the addon's own image, unless another is named, and applies its objects.
func (r *run) placeAddon(ctx context.Context, addon addons.Addon, image string) error {
	n := r.firstNode()
	if addon.Name == spec.Ingress {
		if err := checkIngressPorts(ctx, n); err != nil {
			return err
		}
	}
	if image == "" {
		image = nodeimage.AddonRef(addon.Name)
		present, err := n.HasImage(ctx, image)
		if err != nil {
			return err
		}
		if !present {
			archive, err := r.Images.Addon(ctx, addon.Name)
			if err != nil {
				return err
			}
			if err := n.LoadImage(ctx, archive); err != nil {
				return err
			}
		}
	}
	return addon.Apply(ctx, r.objects, image, kubeadm.Endpoint())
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

// checkIngressPorts looks for what Kubernetes cannot see. The controller's ports
// are address translations, which would take a program's traffic without a word.
func checkIngressPorts(ctx context.Context, n *node.Node) error {
	out, err := n.Run(ctx, "sh", "-c", listeners.Script)
	if taken := listeners.Among(strings.Split(out, "\n"), 80, 443); taken != nil {
		return fault.New(fault.PodPort, "the ingress controller cannot run on %s: %s", n.Name, strings.Join(taken, ", and ")).
			Advise("Stop that program, or move it to another port.")
	}
	return err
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
