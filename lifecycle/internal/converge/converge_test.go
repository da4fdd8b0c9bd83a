package converge

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/instancetest"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

func withMaxPods(value string) spec.Spec {
	s := spec.Default("any", "v1")
	s.Options = spec.Options{{Component: spec.Kubelet, Key: "max-pods", Value: value}}
	return s
}

func TestTheFallbackIsWhatLastWorkedHoweverManyChangesAreCutShort(t *testing.T) {
	c := instance.Cluster{State: store.State{Spec: withMaxPods("1")}}
	if c.Propose(withMaxPods("1"), true); c.Unfinished() {
		t.Error("a start with no change leaves one unfinished")
	}
	c.Propose(withMaxPods("2"), true)
	c.Propose(withMaxPods("3"), true)
	want := store.State{Spec: withMaxPods("3"), Fallback: &store.Fallback{Options: withMaxPods("1").Options, KubernetesVersion: "v1"}}
	if diff := cmp.Diff(want, c.State); diff != "" || !c.OnTrial(spec.Kubelet) || c.OnTrial(spec.Etcd) {
		t.Errorf("the kubelet alone should be on trial: %s", diff)
	}
}

func TestANewClusterForgetsOnlyTheOptionsThatCanGo(t *testing.T) {
	stored, err := store.Open(t.TempDir(), "dev")
	if err != nil {
		t.Fatal(err)
	}
	next := withMaxPods("1")
	fixed := spec.Options{{Component: spec.Kubeadm, Key: "service-cidr", Value: "10.32.0.0/16"}, {Component: spec.Kubelet, Key: "node-labels", Value: "a=b"}}
	next.Options = append(next.Options, fixed...)
	c := instance.Cluster{Store: stored, State: store.State{Kubeconfigs: []string{"written"}}}
	c.Propose(next, false)
	cause := errors.New("it keeps exiting")
	if err := dropOptions(&c, cause); !errors.Is(err, cause) {
		t.Errorf("the cause is lost: %v", err)
	}
	if saved, err := stored.Load(); err != nil || !cmp.Equal(fixed, saved.Spec.Options) {
		t.Errorf("kept %v (%v)", saved.Spec.Options, err)
	}
}

func TestUpgradesCountFromTheVersionThatWasFirstUsable(t *testing.T) {
	c := instancetest.Cluster(t, drivers.Status{})
	c.Propose(c.State.Spec, false)
	instancetest.Must(t, noteUsable(c))
	c.Propose(spec.Default("stub", "v1.35.0"), true)
	if _, err := c.State.Spec.Apply(spec.Change{KubernetesVersion: new("1.36.0")}, c.History()); err == nil || !strings.Contains(err.Error(), "cannot skip") {
		t.Errorf("got %v", err)
	}
}
