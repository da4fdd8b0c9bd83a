package images

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

const app = "team.test/app:1"

// saveAsDocker writes the workload, with that much padding, as "docker save" did before Docker 25:
// one uncompressed layer, whose name in the archive says nothing of its content.
func saveAsDocker(lab *harness.Lab, answer string, paddingMiB int) (path string) {
	GinkgoHelper()
	image := edition(lab, answer)
	var layer bytes.Buffer
	from, to := tar.NewReader(mutate.Extract(image)), tar.NewWriter(&layer)
	for header, err := from.Next(); !errors.Is(err, io.EOF); header, err = from.Next() {
		harness.Arrange(err)
		harness.Arrange(to.WriteHeader(header))
		_, err = io.Copy(to, from)
		harness.Arrange(err)
	}
	harness.Arrange(errors.Join(addFile(to, "padding", bytes.Repeat([]byte("padding."), paddingMiB<<17)), to.Close()))

	config, err := image.ConfigFile()
	harness.Arrange(err)
	config.RootFS.DiffIDs, config.History = []v1.Hash{{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(layer.Bytes()))}}, nil
	configJSON, configErr := json.Marshal(config)
	configName := fmt.Sprintf("%x.json", sha256.Sum256(configJSON))
	manifest, manifestErr := json.Marshal(tarball.Manifest{{Config: configName, RepoTags: []string{app}, Layers: []string{"layer.tar"}}})
	file, err := os.Create(filepath.Join(lab.Sandbox.Dir, answer+".tar"))
	harness.Arrange(errors.Join(configErr, manifestErr, err))
	archive := tar.NewWriter(file)
	harness.Arrange(errors.Join(addFile(archive, "layer.tar", layer.Bytes()), addFile(archive, configName, configJSON), addFile(archive, "manifest.json", manifest),
		archive.Close(), file.Close()))
	return file.Name()
}

func addFile(archive *tar.Writer, name string, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

func damaged(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	archive := saveAsDocker(lab, "whole", 1)
	harness.Must(lab.Tool.LoadImage(ctx, archive))

	By("loading it again with 100 bytes of its layer zeroed")
	content, err := os.ReadFile(archive)
	harness.Arrange(err)
	harness.Arrange(os.WriteFile(archive, bytes.Replace(content, bytes.Repeat([]byte("padding."), 13)[:100], make([]byte, 100), 1), 0o644))
	Expect(harness.Refusal("loading a damaged archive", lab.Tool.LoadImage(ctx, archive))).To(ContainSubstring("digest"))

	By("adding a node")
	harness.Must(lab.Tool.AddNode(ctx))
	lab.RunPod(ctx, "whole", lab.NodeNames(ctx)[1], withImage(app))
}

func interrupted(ctx context.Context, lab *harness.Lab) {
	const partial = "ctr --namespace=k8s.io content active | grep layer.tar"
	lab.Start(ctx, tool.StartOptions{})
	node, large := lab.NodeNames(ctx)[0], saveAsDocker(lab, "large", 500)

	By("interrupting a load in the middle of its layer")
	loading, interrupt := context.WithCancel(ctx)
	defer interrupt()
	outcome := make(chan error, 1)
	go func() { outcome <- lab.Tool.LoadImage(loading, large) }()
	_, err := lab.Tool.Exec(ctx, node, fmt.Sprintf("timeout %.0f sh -c 'until %s; do :; done'", lab.Timeouts.Workload.Seconds(), partial))
	interrupt()
	loadErr := <-outcome
	harness.Arrange(err)
	said := harness.Refusal("an interrupted load", loadErr)

	By("loading another archive whose layer has the same name")
	left := lab.Exec(ctx, node, partial+" || true")
	harness.Must(lab.Tool.LoadImage(ctx, saveAsDocker(lab, "small", 0)))
	lab.RunPod(ctx, "small", node, withImage(app))
	Expect(left).To(BeEmpty(), "the partial layer on the node")
	Expect(said).To(ContainSubstring("interrupted"))
}

func whileStopped(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	lab.Stop(ctx)
	harness.Must(lab.Tool.LoadImage(ctx, lab.SaveImage(app, edition(lab, "app"))))
	lab.Start(ctx, tool.StartOptions{})
	lab.RunPod(ctx, "app", lab.NodeNames(ctx)[0], withImage(app))
}
