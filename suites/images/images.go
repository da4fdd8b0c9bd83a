// Package images checks the ways in which an image gets to the nodes.
package images

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/extras"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/outside"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "images/load", Level: reports.Extended, Needs: []tool.Feature{tool.ImageSources, tool.MultiNode, tool.NodeCommands}, Check: load,
		Text: "Images from an archive, an OCI layout and a registry that wants the host's login run on every node, also one that was stopped or is added later. Loading a name again replaces it.",
	}, {
		ID: "images/mirror", Level: reports.Extended, Needs: []tool.Feature{tool.RegistryMirrors, tool.TestHost, tool.Restart}, Check: mirror, Alone: true,
		Text: "A registry's mirror and a private CA can be added to an existing cluster, and pods then pull through them.",
	}, {
		ID: "images/damaged", Level: reports.Extended, Check: damaged,
		Needs: []tool.Feature{tool.ImageSources, tool.MultiNode, tool.NodeCommands},
		Text:  "An archive that does not match its digests is refused, and the image that was loaded under its name still reaches a new node.",
	}, {
		ID: "images/interrupted", Level: reports.Extended, Check: interrupted,
		Needs: []tool.Feature{extras.OwnCommands},
		Text:  "A load that is interrupted says so, leaves no partial data, and does not keep the next archive from loading.",
	}, {
		ID: "images/stopped", Level: reports.Extended, Check: whileStopped,
		Needs: []tool.Feature{tool.ImageSources, tool.Restart},
		Text:  "An image can be loaded while the cluster is stopped, and runs after the next start.",
	}}
}

// edition is the workload, serving under a name of the image's own.
func edition(lab *harness.Lab, answer string) v1.Image {
	return lab.WorkloadImage(func(config *v1.Config) { config.Cmd = []string{"serve", answer} })
}

// withImage is an edit for RunPod. A pod must answer with its own name, which only the right edition does.
func withImage(ref string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) { spec.Containers[0].Image, spec.Containers[0].Args = ref, nil }
}

func tag(text string) name.Tag {
	GinkgoHelper()
	parsed, err := name.NewTag(text)
	harness.Arrange(err)
	return parsed
}

// lockedRegistry serves the image on the host's loopback, to a login that only the tool's environment has.
func lockedRegistry(ctx context.Context, lab *harness.Lab, image v1.Image) (ref string) {
	GinkgoHelper()
	login, store := &authn.Basic{Username: "spec", Password: rand.Text()}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != login.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="spec"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	host := server.Listener.Addr().String()
	ref = host + "/team/pulled:1"
	harness.Arrange(remote.Write(tag(ref), image, remote.WithContext(ctx), remote.WithAuth(login), remote.WithTransport(server.Client().Transport)))
	config := lab.WriteFile("docker/config.json", fmt.Sprintf(`{"auths": {%q: {"username": "spec", "password": %q}}}`, host, login.Password))
	lab.Sandbox.Env = append(lab.Sandbox.Env, "DOCKER_CONFIG="+filepath.Dir(config))
	return ref
}

func load(ctx context.Context, lab *harness.Lab) {
	const saved, laidOut = "team.test/saved:1", "team.test/laid-out:1"
	lab.Start(ctx, tool.StartOptions{Nodes: 2})
	archive, dir := filepath.Join(lab.Sandbox.Dir, "saved.tar"), filepath.Join(lab.Sandbox.Dir, "layout")
	loadSaved := func(answer string) {
		harness.Arrange(tarball.WriteToFile(archive, tag(saved), edition(lab, answer)))
		harness.Must(lab.Tool.LoadImage(ctx, archive))
	}
	loadSaved("replaced")
	worker := lab.NodeNames(ctx)[1]
	harness.Must(lab.Tool.StopNode(ctx, worker))

	By("loading three images while a node is stopped")
	loadSaved("saved")
	folder, err := layout.Write(dir, empty.Index)
	harness.Arrange(err)
	harness.Arrange(folder.AppendImage(edition(lab, "laid-out"), layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": laidOut})))
	harness.Must(lab.Tool.LoadImage(ctx, dir))
	pulled := lockedRegistry(ctx, lab, edition(lab, "pulled"))
	harness.Must(lab.Tool.LoadImage(ctx, pulled))
	harness.Arrange(errors.Join(os.Remove(archive), os.RemoveAll(dir)))

	By("starting that node, and adding one")
	harness.Must(lab.Tool.StartNode(ctx, worker))
	harness.Must(lab.Tool.AddNode(ctx))
	for _, node := range lab.NodeNames(ctx) {
		for answer, image := range map[string]string{"saved": saved, "laid-out": laidOut, "pulled": pulled} {
			By("running " + image + " on " + node)
			lab.RunPod(ctx, answer, node, withImage(image))
		}
		harness.Must(lab.API.CoreV1().Pods(lab.Namespace(ctx)).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	}
}

func mirror(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Outside: tool.Online})
	private, node := outside.NewPrivateRegistry(ctx, "", lab.Workload, 0), lab.NodeNames(ctx)[0]
	_, err := lab.Tool.Exec(ctx, node, "crictl pull "+private.Image)
	Expect(err).To(MatchError(ContainSubstring("certificate")), "a pull before the CA was given")

	const upstream = "upstream.invalid"
	lab.Start(ctx, tool.StartOptions{RegistryMirror: upstream + "=https://" + private.Address.String(), RegistryCA: lab.WriteFile("ca.pem", private.CA)})
	_, repository, _ := strings.Cut(private.Image, "/")
	for name, image := range map[string]string{"direct": private.Image, "mirrored": upstream + "/" + repository} {
		By("pulling " + image)
		lab.RunPod(ctx, name, node, func(spec *corev1.PodSpec) {
			spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = image, corev1.PullAlways
		})
	}
}
