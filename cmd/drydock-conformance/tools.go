package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/fixtures/peers"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/suites/tool"
	"github.com/drydock/drydock/suites/tool/drydock"
	"github.com/drydock/drydock/suites/tool/external"
	"github.com/drydock/drydock/suites/tool/kind"
	"github.com/drydock/drydock/suites/tool/minikube"
)

// subject is a tool to check.
type subject struct {
	// name is for reports. argument finds the tool again, from any folder.
	name, argument string
	external       bool
	defaultDriver  string
	newTool        func(*tool.Sandbox) tool.Tool
}

// previousVariable takes --previous to the process of each spec.
const previousVariable = "CONFORMANCE_PREVIOUS"

// usePrevious names the program of an earlier drydock.
func usePrevious(path, tool string, testHost bool) error {
	if path == "" {
		return nil
	}
	if tool != "drydock" || testHost {
		return fault.New(fault.BadInput, "--previous is for drydock, outside a test host").Advise("Leave it out.")
	}
	program, absErr := filepath.Abs(path)
	if _, lookErr := exec.LookPath(program); absErr != nil || lookErr != nil {
		return fault.New(fault.BadInput, "--previous: %w", errors.Join(absErr, lookErr)).Advise("Give the path of an earlier drydock.")
	}
	return os.Setenv(previousVariable, program)
}

// findTool is the one switch that picks a tool.
func findTool(argument string) (subject, error) {
	cache, err := userdirs.Cache()
	s := subject{name: argument, argument: argument, defaultDriver: "native"}
	switch argument {
	case "drydock":
		s.newTool = func(sandbox *tool.Sandbox) tool.Tool {
			return drydock.Tool{Sandbox: sandbox, Program: drydockProgram(), Cache: cache, Older: os.Getenv(previousVariable)}
		}
	case "minikube":
		var offline *minikube.Offline
		if testhost.Inside() {
			offline = &minikube.Offline{KubernetesVersion: peers.MinikubeKubernetes, Setup: peers.MinikubeSetup}
		}
		s.defaultDriver, s.newTool = "docker", func(sandbox *tool.Sandbox) tool.Tool {
			return minikube.Tool{Sandbox: sandbox, Program: "minikube", Cache: filepath.Join(cache, "minikube"), Offline: offline}
		}
	case "kind":
		s.defaultDriver, s.newTool = "docker", func(sandbox *tool.Sandbox) tool.Tool { return kind.Tool{Sandbox: sandbox, Program: "kind"} }
	default:
		base := filepath.Base(argument)
		if base == argument {
			return s, fault.New(fault.BadInput, "there is no adapter for the tool %q", argument).
				Advise("Choose from: drydock, minikube, kind. Or give the path of your own, such as ./adapter.")
		}
		program, absErr := filepath.Abs(argument)
		if _, lookErr := exec.LookPath(program); absErr != nil || lookErr != nil {
			return s, fault.New(fault.BadInput, "--tool: %w", errors.Join(absErr, lookErr)).Advise("Give the path of an executable file.")
		}
		s.name, s.argument, s.external = strings.TrimSuffix(base, filepath.Ext(base)), program, true
		s.newTool = func(sandbox *tool.Sandbox) tool.Tool { return external.Tool{Sandbox: sandbox, Program: program} }
	}
	return s, err
}

func adapter(argument string) (func(*tool.Sandbox) tool.Tool, error) {
	s, err := findTool(argument)
	return s.newTool, err
}

// drydockProgram prefers the one that was built or installed beside this program to the one on PATH.
func drydockProgram() string {
	const name = "drydock"
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path
		}
	}
	return name
}
