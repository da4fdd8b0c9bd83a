// Package phases runs those phases of "kubeadm init" that write to the API, whenever their input has changed or their objects are missing.
package phases

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/manifest"
	"github.com/drydock/drydock/lifecycle/spec"
)

// AppliedName is a ConfigMap in kube-system that holds, for each phase, the revision of the input with which
// it last ran to its end. It is stored in the cluster, so it stays true when a snapshot is restored.
const AppliedName = "drydock-applied"

// Runner has what the phases need.
type Runner struct {
	Spec     spec.Spec
	Plan     kubeadm.Plan
	View     diagnose.Cluster
	Objects  dynamic.Interface
	Progress *progress.Reporter
}

type phase struct {
	// key is the phase's entry in the ConfigMap, and name is what kubeadm calls it.
	key, name, revision string
	// skipped is true if the user has asked to do without it.
	skipped bool
	// objects are those that it writes, besides a workload.
	objects []*unstructured.Unstructured

	// The rest are for a phase that installs a workload. pods is the selector of its pods.
	pods string
	// live returns the workload's pod template from the API.
	live                  func(context.Context) (corev1.PodTemplateSpec, error)
	before, after, remove func(context.Context) error
	// update, if set, changes an existing workload in place of kubeadm, which would undo the user's edits.
	update func(context.Context) error
}

// Applied returns the revision with which each phase last ran.
func (r Runner) Applied(ctx context.Context) (map[string]string, error) {
	applied, err := r.View.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, AppliedName, metav1.GetOptions{})
	if err != nil {
		return nil, apiclient.IgnoreNotFound(err)
	}
	return applied.Data, nil
}

// Sync runs the phases that are due, and reports whether that replaces any pods.
func (r Runner) Sync(ctx context.Context, applied map[string]string) (replacesPods bool, err error) {
	all := r.phases()
	replaces := make([]bool, len(all))
	err = parallel.Each(ctx, all, func(ctx context.Context, p *phase) (err error) {
		replaces[slices.Index(all, p)], err = r.sync(ctx, p, applied[p.key])
		return err
	})
	return slices.Contains(replaces, true), err
}

// WouldRestart names the workloads whose pods Sync would replace. It changes nothing.
func (r Runner) WouldRestart(ctx context.Context) (names []string, err error) {
	for _, p := range r.phases() {
		if p.live == nil || p.skipped {
			continue
		}
		template, err := p.live(ctx)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return names, err
		}
		missing, err := manifest.Missing(ctx, r.Objects, p.objects)
		if err != nil {
			return names, err
		}
		if missing != nil || template.Annotations[kubeadm.RevisionKey] != p.revision {
			names = append(names, p.key)
		}
	}
	return names, nil
}

func (r Runner) sync(ctx context.Context, p *phase, applied string) (replacesPods bool, err error) {
	// A workload without a revision is one that the user has installed under the same name.
	live, exists := p.revision, false
	if p.live != nil {
		template, err := p.live(ctx)
		if apiclient.IgnoreNotFound(err) != nil {
			return false, err
		}
		live, exists = template.Annotations[kubeadm.RevisionKey], err == nil
	}
	switch {
	case p.skipped && (applied == "" || (exists && live == "")):
		return exists, nil
	case p.skipped:
		return exists, r.recorded(ctx, p.key, "", p.remove)
	case applied == p.revision && live == p.revision:
		return r.restoreObjects(ctx, p)
	}
	return exists, r.recorded(ctx, p.key, p.revision, func(ctx context.Context) error {
		if p.before != nil {
			if err := p.before(ctx); err != nil {
				return err
			}
		}
		if p.update != nil && live != "" {
			if _, err := r.restoreObjects(ctx, p); err != nil {
				return err
			}
			return p.update(ctx)
		}
		if err := kubeadm.RunPhase(ctx, r.View.ControlPlane(), p.name); err != nil || p.after == nil {
			return err
		}
		return p.after(ctx)
	})
}

// restoreObjects makes those of the phase's objects that were deleted, and leaves the others as the user has them.
func (r Runner) restoreObjects(ctx context.Context, p *phase) (replacesPods bool, err error) {
	missing, err := manifest.Missing(ctx, r.Objects, p.objects)
	if err != nil || missing == nil {
		return false, err
	}
	for _, object := range missing {
		r.Progress.Note("restoring %s, which was deleted", manifest.Describe(object))
	}
	// kubeadm can print the objects only of a phase that installs a workload.
	if p.live == nil {
		return false, kubeadm.RunPhase(ctx, r.View.ControlPlane(), p.name)
	}
	if p.before != nil {
		if err := p.before(ctx); err != nil {
			return false, err
		}
	}
	text, err := kubeadm.PrintPhase(ctx, r.View.ControlPlane(), p.name)
	if err != nil {
		return false, err
	}
	if err := manifest.CreateMissing(ctx, r.Objects, text); err != nil {
		return false, err
	}
	// The pods' tokens may name a ServiceAccount that is gone, and the pods have backed off from an API that refused them.
	return true, r.View.API.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: p.pods})
}

// recorded marks the phase as unfinished while work runs, so that after an
// interruption it counts as neither the old revision nor the new one.
func (r Runner) recorded(ctx context.Context, key, revision string, work func(context.Context) error) error {
	record := func(value string) error {
		_, err := r.View.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
			coreapply.ConfigMap(AppliedName, metav1.NamespaceSystem).WithData(map[string]string{key: value}),
			// Each key has its own field manager, so that the phases leave each other's keys alone.
			metav1.ApplyOptions{FieldManager: "drydock-" + key, Force: true})
		return err
	}
	if err := record("unfinished"); err != nil {
		return err
	}
	if err := work(ctx); err != nil {
		return err
	}
	return record(revision)
}
