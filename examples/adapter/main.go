// Adapter is drydock-conformance with one added tool and one added promise. The added tool is drydock itself, so that the example runs unchanged.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"

	"github.com/drydock/drydock/conformance"
	"github.com/drydock/drydock/conformance/tool"
)

func main() {
	os.Exit(conformance.Suite{
		Adapters: []conformance.Adapter{{
			Name: "example", Driver: "native",
			New: func(sandbox *tool.Sandbox) tool.Tool { return adapter{sandbox: sandbox} },
		}},
		Promises: []conformance.Promise{{
			ID: "example/storage-class", Core: true, Needs: []tool.Feature{tool.Restart},
			Text:  "The cluster has a StorageClass, also after a restart.",
			Check: storageClass,
		}},
	}.Main())
}

type adapter struct {
	tool.Undeclared
	sandbox *tool.Sandbox
}

// output goes through the sandbox, which gives the tool its kubeconfig and keeps the evidence.
func (a adapter) output(ctx context.Context, args ...string) (string, error) {
	return a.sandbox.Run(ctx, []string{"DRYDOCK_HOME=" + a.sandbox.StateDir()}, "drydock", append([]string{"-p", a.sandbox.Cluster}, args...)...)
}

func (a adapter) run(ctx context.Context, args ...string) error {
	_, err := a.output(ctx, args...)
	return err
}

func (a adapter) Describe(ctx context.Context) (tool.Info, error) {
	info := tool.Info{Features: []tool.Feature{tool.Restart, tool.MultiNode, tool.ExtraConfig, tool.SideBySide}}
	out, err := a.output(ctx, "version", "-o", "json")
	if err != nil {
		return info, err
	}
	var answer struct{ Version string }
	err = json.Unmarshal([]byte(out), &answer)
	info.Version = answer.Version
	return info, err
}

func (a adapter) Prepare(ctx context.Context, _ []tool.Feature) error {
	return a.run(ctx, "image", "build", "--driver="+a.sandbox.Driver)
}

func (a adapter) Start(ctx context.Context, options tool.StartOptions) error {
	return a.run(ctx, append([]string{"start", "--driver=" + a.sandbox.Driver, "--offline"}, options.Flags()...)...)
}

func (a adapter) Stop(ctx context.Context) error   { return a.run(ctx, "stop") }
func (a adapter) Delete(ctx context.Context) error { return a.run(ctx, "delete") }

func (a adapter) Status(ctx context.Context) (status tool.Status, err error) {
	const notRunning, absent = 3, 4
	out, err := a.output(ctx, "status", "-o", "json")
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case exited && exit.ExitCode() == absent:
		return tool.Status{State: tool.Absent}, nil
	case err != nil && (!exited || exit.ExitCode() != notRunning):
		return status, err
	}
	err = json.Unmarshal([]byte(out), &status)
	return status, err
}

func (a adapter) Exec(ctx context.Context, node, command string) (string, error) {
	return a.output(ctx, "ssh", "-n", node, "--", command)
}

func (a adapter) LoadImage(ctx context.Context, archive string) error {
	return a.run(ctx, "image", "load", archive)
}
