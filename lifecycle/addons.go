package lifecycle

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/listeners"
	"github.com/drydock/drydock/lifecycle/internal/addons"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// EnableAddon returns when the addon serves. If it cannot, the cluster's addons
// are put back as they were. On a stopped cluster it takes effect at the next start.
func (m *Manager) EnableAddon(ctx context.Context, name string, addon spec.Addon) (Status, error) {
	if err := addon.Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *cluster) error {
		next, err := c.state.Spec.WithAddon(addon)
		if err != nil {
			return err
		}
		return c.changeAddons(ctx, next)
	})
}

// DisableAddon removes everything that the addon made.
func (m *Manager) DisableAddon(ctx context.Context, name, addon string) (Status, error) {
	if err := (spec.Addon{Name: addon}).Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *cluster) error { return c.changeAddons(ctx, c.state.Spec.WithoutAddon(addon)) })
}

func (c *cluster) changeAddons(ctx context.Context, next spec.Spec) error {
	running, err := c.running(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(running, spec.ControlPlane) {
		c.Progress.Note("the cluster is stopped; the next start applies this")
		// It has been acknowledged, so the failure of another change must not undo it.
		if c.state.Spec = next; c.state.Fallback != nil {
			c.state.Fallback.Addons = next.Addons
		}
		return c.save()
	}
	c.propose(next, true)
	return c.converge(ctx, goal{nodes: running, asked: true})
}

func (r *run) syncAddons(ctx context.Context) error {
	if err := r.placeIngress(ctx); err != nil {
		return err
	}
	if _, enabled := r.state.Spec.Addon(spec.Ingress); !enabled {
		return nil
	}
	return r.await(ctx, r.controlPlane(), "the ingress controller", func(ctx context.Context) error {
		if err := r.diagnose().Deployment(ctx, addons.Ingress().Deployment); err != nil {
			return err
		}
		return r.answers(ctx, "http://"+forward.Address(r.state.Ports[httpRoute]))
	})
}

// placeIngress makes the addon's objects and image present or absent, as the spec says.
func (r *run) placeIngress(ctx context.Context) error {
	ingress := addons.Ingress()
	wanted, enabled := r.state.Spec.Addon(ingress.Name)
	if !enabled {
		if err := ingress.Remove(ctx, r.objects); err != nil {
			return err
		}
		return r.removePods(ctx, ingress.Selector())
	}
	n := r.controlPlane()
	if err := checkIngressPorts(ctx, n); err != nil {
		return err
	}
	if wanted.Image == "" {
		wanted.Image = nodeimage.IngressImage
		present, err := n.HasImage(ctx, wanted.Image)
		if err != nil {
			return err
		}
		if !present {
			archive, err := r.Images.Ingress(ctx)
			if err != nil {
				return err
			}
			if err := n.LoadImage(ctx, archive); err != nil {
				return err
			}
		}
	}
	return ingress.Apply(ctx, r.objects, wanted.Image, netip.AddrPortFrom(n.Address.Addr(), kubeadm.APIPort))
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
