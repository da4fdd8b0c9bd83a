package lifecycle

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

func withMaxPods(value string) spec.Spec {
	s := spec.Default("any", "v1")
	s.Options = spec.Options{{Component: spec.Kubelet, Key: "max-pods", Value: value}}
	return s
}

func TestTheFallbackIsWhatLastWorkedHoweverManyChangesAreCutShort(t *testing.T) {
	c := cluster{state: store.State{Spec: withMaxPods("1")}}
	if c.propose(withMaxPods("1"), true); c.unfinished() {
		t.Error("a start with no change leaves one unfinished")
	}
	c.propose(withMaxPods("2"), true)
	c.propose(withMaxPods("3"), true)
	want := store.State{Spec: withMaxPods("3"), Fallback: &store.Fallback{Options: withMaxPods("1").Options, KubernetesVersion: "v1"}}
	if diff := cmp.Diff(want, c.state); diff != "" || !c.onTrial(spec.Kubelet) || c.onTrial(spec.Etcd) {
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
	c := cluster{stored: stored, state: store.State{Kubeconfigs: []string{"written"}}}
	c.propose(next, false)
	cause := errors.New("it keeps exiting")
	if err := c.forgetOptions(cause); !errors.Is(err, cause) {
		t.Errorf("the cause is lost: %v", err)
	}
	if saved, err := stored.Load(); err != nil || !cmp.Equal(fixed, saved.Spec.Options) {
		t.Errorf("kept %v (%v)", saved.Spec.Options, err)
	}
}

func TestASupportArchiveHasNoSpellingOfASecret(t *testing.T) {
	const secret = `hunter2<&>"\`
	options := spec.Options{{Component: spec.Etcd, Key: "discovery-password", Value: secret}, {Component: spec.Etcd, Key: "log-level", Value: "warning"}}
	var out bytes.Buffer
	archive := supportArchive{zip: zip.NewWriter(&out), secrets: secretValues(options)}
	archive.addJSON("state.json")(json.Marshal(options))
	archive.add("etcd.log", fmt.Sprintf("%s %q warning via http://me:hunter2@proxy", secret, secret))
	if err := errors.Join(archive.err, archive.zip.Close()); err != nil {
		t.Fatal(err)
	}
	files, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"state.json", "etcd.log"} {
		if text, err := fs.ReadFile(files, name); err != nil || strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "warning") {
			t.Errorf("%s: %s (%v)", name, text, err)
		}
	}
}

func TestUpgradesCountFromTheVersionThatWasFirstUsable(t *testing.T) {
	c := stubCluster(t, drivers.Status{})
	c.propose(c.state.Spec, false)
	must(t, c.noteUsable())
	c.propose(spec.Default("stub", "v1.35.0"), true)
	if _, err := c.state.Spec.Apply(spec.Change{KubernetesVersion: new("1.36.0")}, history(c.state, true)); err == nil || !strings.Contains(err.Error(), "cannot skip") {
		t.Errorf("got %v", err)
	}
}
