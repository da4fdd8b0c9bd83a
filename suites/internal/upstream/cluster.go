package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/fixtures/upstream"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

const (
	nodes = 3
	// offlineSetup goes into the report.
	offlineSetup = "upstream's test images were rebuilt from their source and Debian's packages"
)

// Cluster is the cluster that all upstream specs of a run share.
type Cluster struct {
	Tool    tool.Tool
	Sandbox *tool.Sandbox
	Suite   Suite
	// Offline builds the specs' images, which the nodes would otherwise pull.
	Offline  bool
	Cache    string
	Progress *progress.Reporter

	files    upstream.Files
	timeouts framework.Timeouts
	context  string
	started  bool
}

// prepare builds what the run needs, and tells the report about the tool.
func (c *Cluster) prepare(ctx context.Context, report *reports.Report) error {
	if err := sandboxes.Create(ctx, c.Sandbox); err != nil {
		return err
	}
	info, err := c.Tool.Describe(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(info.Features, tool.MultiNode) || !slices.Contains(info.Features, tool.Restart) {
		return fault.New(fault.BadInput, "%s cannot stop and start %d nodes", report.Name(), nodes).Advise("Give another driver.")
	}
	for _, feature := range c.Suite.needs {
		if !slices.Contains(info.Features, feature) {
			return fault.New(fault.BadInput, "%s lacks the feature %s", report.Name(), feature).Advise("Give another suite.")
		}
	}
	c.Sandbox.Features, c.timeouts = info.Features, framework.NewTimeouts(info.Slowdown)
	report.ToolVersion, report.KubernetesVersion, report.Host.Setup = info.Version, nodeimage.KubernetesVersion, info.Setup
	if c.Offline {
		report.Host.Setup = cmp.Or(info.Setup, offlineSetup)
	}
	if err := c.Tool.Prepare(ctx, nil); err != nil {
		return err
	}
	c.Sandbox.Progress = nil
	c.files, err = upstream.Build(ctx, c.Cache, c.Offline, c.Progress, c.Suite.images...)
	return err
}

// start starts, stops and starts the cluster, because a restart is where cluster managers tend to break.
func (c *Cluster) start(ctx context.Context) error {
	return c.Progress.Step("start, stop and start the cluster", func() error {
		options := tool.StartOptions{Nodes: nodes, Outside: tool.Online}
		if c.started = true; c.Offline {
			options.Outside = ""
		}
		err := c.Tool.Start(ctx, options)
		if err == nil && c.Offline {
			err = c.Tool.LoadImage(ctx, c.files.Images)
		}
		if err == nil {
			err = c.Tool.Stop(ctx)
		}
		if err == nil {
			err = c.Tool.Start(ctx, tool.StartOptions{})
		}
		if err != nil {
			return err
		}
		return c.connect()
	})
}

func (c *Cluster) connect() error {
	client, err := probe.Connect(c.Sandbox, c.timeouts.Request)
	if err != nil {
		return err
	}
	c.context = client.Context
	version, err := client.API.Discovery().ServerVersion()
	if err == nil && version.GitVersion != nodeimage.KubernetesVersion {
		return fault.New(fault.BadInput, "the cluster runs Kubernetes %s, and the specs are those of %s", version.GitVersion, nodeimage.KubernetesVersion).
			Advise("Use the release of this binary that has the tool's version.")
	}
	return err
}

func (c *Cluster) delete(ctx context.Context) error {
	if c.started {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timeouts.Cleanup)
		defer cancel()
		if err := c.Tool.Delete(ctx); err != nil {
			return fmt.Errorf("the cluster %s is left in %s: %w", c.Sandbox.Cluster, c.Sandbox.StateDir(), err)
		}
	}
	return os.RemoveAll(c.Sandbox.Dir)
}

// ginkgo runs upstream's e2e.test binary once. A spec that fails is not an error.
func (c *Cluster) ginkgo(ctx context.Context, name string, args ...string) (specs []spec, setUp string, err error) {
	path := filepath.Join(c.Sandbox.Dir, "ginkgo"+name+".json")
	_, runErr := c.Sandbox.Run(ctx, nil, c.files.Tests, append([]string{
		"--kubeconfig=" + c.Sandbox.Kubeconfig(), "--context=" + c.context, "--kubectl-path=" + c.files.Kubectl, "--provider=skeleton",
		"--ginkgo.label-filter=" + c.Suite.filter, "--ginkgo.json-report=" + path, "--ginkgo.no-color", "--ginkgo.silence-skips",
	}, args...)...)
	if specs, setUp, err = c.Suite.readSpecs(path); err != nil {
		return nil, "", errors.Join(runErr, err)
	}
	return specs, setUp, os.Remove(path)
}
