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
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

const app = "team.test/app:1"

// saveAsDocker writes the workload, with that much padding, as "docker save" did before Docker 25:
// one uncompressed layer, whose name in the archive says nothing of its content.
func saveAsDocker(f *framework.Framework, answer string, paddingMiB int) (path string) {
	GinkgoHelper()
	image := answeringAs(f, answer)
	var layer bytes.Buffer
	from, to := tar.NewReader(mutate.Extract(image)), tar.NewWriter(&layer)
	for header, err := from.Next(); !errors.Is(err, io.EOF); header, err = from.Next() {
		framework.Arrange(err)
		framework.Arrange(to.WriteHeader(header))
		_, err = io.Copy(to, from)
		framework.Arrange(err)
	}
	framework.Arrange(errors.Join(addFile(to, "padding", bytes.Repeat([]byte("padding."), paddingMiB<<17)), to.Close()))

	config, err := image.ConfigFile()
	framework.Arrange(err)
	config.RootFS.DiffIDs, config.History = []v1.Hash{{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(layer.Bytes()))}}, nil
	configJSON, configErr := json.Marshal(config)
	configName := fmt.Sprintf("%x.json", sha256.Sum256(configJSON))
	manifest, manifestErr := json.Marshal(tarball.Manifest{{Config: configName, RepoTags: []string{app}, Layers: []string{"layer.tar"}}})
	file, err := os.Create(filepath.Join(f.Sandbox.Dir, answer+".tar"))
	framework.Arrange(errors.Join(configErr, manifestErr, err))
	archive := tar.NewWriter(file)
	framework.Arrange(errors.Join(addFile(archive, "layer.tar", layer.Bytes()), addFile(archive, configName, configJSON), addFile(archive, "manifest.json", manifest),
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

func damaged(f *framework.Framework) {
	It("images/damaged: An archive that does not match its digests is refused, and the image that was loaded under its name still reaches a new node.",
		f.Promise(promise.Needs(tool.ImageSources, tool.MultiNode, tool.NodeCommands)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			archive := saveAsDocker(f, "whole", 1)
			framework.Must(f.Tool.LoadImage(ctx, archive))

			By("loading it again with 100 bytes of its layer zeroed")
			content, err := os.ReadFile(archive)
			framework.Arrange(err)
			framework.Arrange(os.WriteFile(archive, bytes.Replace(content, bytes.Repeat([]byte("padding."), 13)[:100], make([]byte, 100), 1), 0o644))
			Expect(framework.Refusal("loading a damaged archive", f.Tool.LoadImage(ctx, archive))).To(ContainSubstring("digest"))

			By("adding a node")
			framework.Must(f.Tool.AddNode(ctx))
			f.RunPod(ctx, "whole", f.NodeNames(ctx)[1], withImage(app))
		})
}

func interrupted(f *framework.Framework) {
	It("images/interrupted: A load that is interrupted says so, leaves no partial data, and does not keep the next archive from loading.",
		f.Promise(promise.Needs(extras.OwnCommands)),
		func(ctx context.Context) {
			const partial = "ctr --namespace=k8s.io content active | grep layer.tar"
			f.Start(ctx, tool.StartOptions{})
			node, large := f.NodeNames(ctx)[0], saveAsDocker(f, "large", 500)

			By("interrupting a load in the middle of its layer")
			loading, interrupt := context.WithCancel(ctx)
			defer interrupt()
			outcome := make(chan error, 1)
			go func() { outcome <- f.Tool.LoadImage(loading, large) }()
			_, err := f.Tool.Exec(ctx, node, fmt.Sprintf("timeout %.0f sh -c 'until %s; do :; done'", f.Timeouts.Workload.Seconds(), partial))
			interrupt()
			loadErr := <-outcome
			framework.Arrange(err)
			said := framework.Refusal("an interrupted load", loadErr)

			By("loading another archive whose layer has the same name")
			left := f.Exec(ctx, node, partial+" || true")
			framework.Must(f.Tool.LoadImage(ctx, saveAsDocker(f, "small", 0)))
			f.RunPod(ctx, "small", node, withImage(app))
			Expect(left).To(BeEmpty(), "the partial layer on the node")
			Expect(said).To(ContainSubstring("interrupted"), "the load did not say that it was interrupted")
		})
}

func whileStopped(f *framework.Framework) {
	It("images/stopped: An image can be loaded while the cluster is stopped, and runs after the next start.",
		f.Promise(promise.Needs(tool.ImageSources, tool.Restart)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Stop(ctx)
			framework.Must(f.Tool.LoadImage(ctx, f.SaveImage(app, answeringAs(f, "app"))))
			f.Start(ctx, tool.StartOptions{})
			f.RunPod(ctx, "app", f.NodeNames(ctx)[0], withImage(app))
		})
}
