package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/othertools"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/suites/internal/adapters/drydock"
	"github.com/drydock/drydock/suites/internal/adapters/external"
	"github.com/drydock/drydock/suites/internal/adapters/kind"
	"github.com/drydock/drydock/suites/internal/adapters/minikube"
)

// Adapter mirrors conformance.Adapter, which this package must not import.
type Adapter struct {
	Name, Driver string
	New          func(*tool.Sandbox) tool.Tool
}

func (s Suite) toolNames() (names []string) {
	for _, added := range s.Added {
		names = append(names, added.Name)
	}
	return append(names, "drydock", "minikube", "kind")
}

// subject is a tool to check.
type subject struct {
	// name is shown in reports. argument is a value of --tool that finds the tool from any working directory.
	name, argument string
	external       bool
	defaultDriver  string
	newTool        func(*tool.Sandbox) tool.Tool
}

// previousVariable passes --previous to the process of each spec.
const previousVariable = "CONFORMANCE_PREVIOUS"

// usePrevious validates --previous, the binary of an earlier drydock, and exports it to the specs.
func usePrevious(path, tool string, testHost bool) error {
	if path == "" {
		return nil
	}
	if tool != "drydock" || testHost {
		return fault.New(fault.BadInput, "--previous is for drydock, outside a test host").Advise("Leave it out.")
	}
	binary, absErr := filepath.Abs(path)
	if _, lookErr := exec.LookPath(binary); absErr != nil || lookErr != nil {
		return fault.New(fault.BadInput, "--previous: %w", errors.Join(absErr, lookErr)).Advise("Give the path of an earlier drydock.")
	}
	return os.Setenv(previousVariable, binary)
}

// findTool resolves the value of --tool. It is the only place that lists the built-in adapters' constructors.
func (s Suite) findTool(argument string) (subject, error) {
	for _, added := range s.Added {
		if added.Name == argument {
			return subject{name: argument, argument: argument, defaultDriver: added.Driver, newTool: added.New}, nil
		}
	}
	cache, err := userdirs.Cache()
	found := subject{name: argument, argument: argument, defaultDriver: "native"}
	switch argument {
	case "drydock":
		found.newTool = func(sandbox *tool.Sandbox) tool.Tool {
			return drydock.Tool{Sandbox: sandbox, Binary: drydockBinary(), Cache: cache, PreviousBinary: os.Getenv(previousVariable)}
		}
	case "minikube":
		found.defaultDriver, found.newTool = "docker", func(sandbox *tool.Sandbox) tool.Tool {
			return minikube.Tool{Sandbox: sandbox, Binary: "minikube", Cache: filepath.Join(cache, "minikube"), Offline: offlineMinikube(sandbox.Driver)}
		}
	case "kind":
		found.defaultDriver, found.newTool = "docker", func(sandbox *tool.Sandbox) tool.Tool {
			return kind.Tool{Sandbox: sandbox, Binary: "kind", Offline: offlineKind()}
		}
	default:
		base := filepath.Base(argument)
		if base == argument {
			return found, fault.New(fault.BadInput, "there is no adapter for the tool %q", argument).
				Advise("Choose from: %s. Or give the path of your own, such as ./adapter.", strings.Join(s.toolNames(), ", "))
		}
		binary, absErr := filepath.Abs(argument)
		if _, lookErr := exec.LookPath(binary); absErr != nil || lookErr != nil {
			return found, fault.New(fault.BadInput, "--tool: %w", errors.Join(absErr, lookErr)).Advise("Give the path of an executable file.")
		}
		found.name, found.argument, found.external = strings.TrimSuffix(base, filepath.Ext(base)), binary, true
		found.newTool = func(sandbox *tool.Sandbox) tool.Tool { return external.Tool{Sandbox: sandbox, Binary: binary} }
	}
	return found, err
}

// offlineMinikube returns what preload has installed for minikube, or nil outside a test host.
func offlineMinikube(driver string) *minikube.Offline {
	switch {
	case !testhost.Inside():
		return nil
	case driver == "none":
		return &minikube.Offline{KubernetesVersion: othertools.Kubernetes, Setup: othertools.MinikubeNoneSetup}
	}
	return &minikube.Offline{KubernetesVersion: othertools.Kubernetes, Setup: othertools.MinikubeDockerSetup, BaseImage: othertools.MinikubeImage}
}

// offlineKind is like offlineMinikube.
func offlineKind() *kind.Offline {
	if !testhost.Inside() {
		return nil
	}
	return &kind.Offline{KubernetesVersion: othertools.Kubernetes, Setup: othertools.KindSetup, Image: othertools.KindImage}
}

func (s Suite) adapter(argument string) (func(*tool.Sandbox) tool.Tool, error) {
	found, err := s.findTool(argument)
	return found.newTool, err
}

// drydockBinary prefers the drydock in the same directory as this binary to the one on the PATH.
func drydockBinary() string {
	const name = "drydock"
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path
		}
	}
	return name
}
