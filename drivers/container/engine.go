package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers/internal/delegation"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// Engine holds everything that differs between Docker and Podman.
type Engine struct {
	binary string
	// traitsFormat is a template for "info". It prints the operating system, the version, and "rootless" for a rootless engine.
	traitsFormat string
	// oldest is the first major and minor version that has every command and flag that the driver uses.
	oldest [2]int
	// defaultNetwork has the MTU that the user has configured for the engine, in its option mtuOption.
	defaultNetwork, mtuOption string
	// cpusFormat is a template for "info". It prints the cgroup version and the number of CPUs.
	cpusFormat string
	// endpointArgs, if set, is a subcommand that prints the engine's address.
	endpointArgs []string
	// createFlags are added to the flags of "create".
	createFlags []string
	// controllersFormat is a template for "info". It prints the cgroup version, and the controllers that the engine can use.
	controllersFormat string
	// startAdvice is shown if the engine does not answer.
	startAdvice string
}

// Docker is Docker Engine or Docker Desktop.
func Docker() Engine {
	return Engine{
		binary: "docker", traitsFormat: "{{.OSType}} {{.ServerVersion}}{{range .SecurityOptions}} {{.}}{{end}}", cpusFormat: "{{.CgroupVersion}} {{.NCPU}}",
		oldest: [2]int{20, 10}, defaultNetwork: "bridge", mtuOption: "com.docker.network.driver.mtu",
		endpointArgs:      []string{"context", "inspect", "--format={{.Endpoints.docker.Host}}"},
		startAdvice:       "Start Docker. If permission is denied, join the docker group and log in again.",
		controllersFormat: "{{.CgroupVersion}} {{if .CPUCfsQuota}}cpu{{end}} {{if .MemoryLimit}}memory{{end}} {{if .PidsLimit}}pids{{end}}",
	}
}

// Podman is Podman on Linux, or its machine elsewhere.
func Podman() Engine {
	return Engine{
		binary: "podman", traitsFormat: "{{.Host.OS}} {{.Version.Version}} {{if .Host.Security.Rootless}}rootless{{end}}", cpusFormat: "{{.Host.CgroupsVersion}} {{.Host.CPUs}}",
		oldest: [2]int{4, 3}, defaultNetwork: "podman", mtuOption: "mtu",
		createFlags:       []string{"--http-proxy=false"},
		startAdvice:       "On macOS and Windows, run 'podman machine start'.",
		controllersFormat: "{{.Host.CgroupsVersion}}{{range .Host.CgroupControllers}} {{.}}{{end}}",
	}
}

func (e Engine) check(ctx context.Context) error {
	if _, err := exec.LookPath(e.binary); err != nil {
		return fault.New(fault.HostUnsuitable, "%s is not on PATH", e.binary).Advise("Install it.")
	}
	if e.endpointArgs != nil {
		// The error is ignored: a client may have no "context" command, and "info" below reports any other problem.
		where, _ := e.run(ctx, e.endpointArgs...)
		if isRemote(where) {
			return fault.New(fault.HostUnsuitable, "%s is set to use %s, whose loopback ports this host cannot reach", e.binary, where).
				Advise("Run drydock on that machine, or make it a node with --driver=ssh.")
		}
	}
	switch traits, err := e.run(ctx, "info", "--format="+e.traitsFormat); {
	case err != nil:
		return fault.New(fault.HostUnsuitable, "%w", err).Advise("%s", e.startAdvice)
	// Without a daemon, Docker 26 prints empty values and exits with 0.
	case traits == "":
		return fault.New(fault.HostUnsuitable, "the %s daemon does not answer", e.binary).Advise("%s", e.startAdvice)
	case !strings.HasPrefix(traits, "linux"):
		return fault.New(fault.HostUnsuitable, "%s does not run Linux containers", e.binary).Advise("%s", e.startAdvice)
	case e.tooOld(traits):
		return fault.New(fault.HostUnsuitable, "%s is version %s, and drydock needs %d.%d or later", e.binary, strings.Fields(traits)[1], e.oldest[0], e.oldest[1]).
			Advise("Upgrade it, or use another driver.")
	case strings.Contains(traits, "rootless"):
		return e.checkRootless(ctx)
	}
	return nil
}

func (e Engine) checkRootless(ctx context.Context) error {
	out, err := e.run(ctx, "info", "--format="+e.controllersFormat)
	if err != nil {
		return err
	}
	version, controllers, _ := strings.Cut(out, " ")
	if strings.TrimPrefix(version, "v") == "1" {
		return fault.New(fault.HostUnsuitable, "%s is rootless, which gives a node no cgroup of its own under cgroup v1", e.binary).
			Advise("Boot the host with the kernel option systemd.unified_cgroup_hierarchy=1, or use an engine that runs as root.")
	}
	return delegation.Check(strings.Fields(controllers))
}

// tooOld takes the output of traitsFormat. A version that is not a number, such as that of a development build, passes.
func (e Engine) tooOld(traits string) bool {
	var major, minor int
	_, err := fmt.Sscanf(traits, "linux %d.%d", &major, &minor)
	return err == nil && slices.Compare([]int{major, minor}, e.oldest[:]) < 0
}

func isRemote(endpoint string) bool {
	address, err := url.Parse(endpoint)
	return err == nil && slices.Contains([]string{"tcp", "ssh"}, address.Scheme) &&
		!slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname())
}

func (e Engine) run(ctx context.Context, args ...string) (string, error) {
	return e.runWithInput(ctx, nil, args...)
}

func (e Engine) runWithInput(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, e.binary, args...)
	cmd.Stdin = stdin
	out, err := shell.Run(cmd)
	return strings.TrimSpace(string(out)), e.wrapError(ctx, err)
}

// stream runs a command whose input or output is too large for memory. Either file may be nil.
func (e Engine) stream(ctx context.Context, in, out *os.File, args ...string) error {
	cmd := exec.CommandContext(ctx, e.binary, args...)
	if in != nil {
		cmd.Stdin = in
	}
	if out != nil {
		cmd.Stdout = out
	}
	_, err := shell.Run(cmd)
	return e.wrapError(ctx, err)
}

func (e Engine) wrapError(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.Engine, "%w", err).Advise("See whether '%s info' works, and run the command again.", e.binary)
	}
	return errors.Join(err, ctx.Err())
}

// failedWith reports whether a command failed with output that matches the pattern. Neither engine has
// distinct exit codes for these failures.
func failedWith(err error, pattern string) bool {
	failure, ok := errors.AsType[*shell.Error](err)
	return ok && regexp.MustCompile("(?i)"+pattern).MatchString(failure.Output)
}

const notFoundPattern = `no such (container|network|volume|image)|network \S+ not found|network not found|image not known`

// remove removes an object. It also succeeds if the object does not exist.
func (e Engine) remove(ctx context.Context, kind string, args ...string) error {
	if _, err := e.run(ctx, append([]string{kind, "rm"}, args...)...); !failedWith(err, notFoundPattern) {
		return err
	}
	return nil
}

// object holds the fields that drydock reads from inspecting a container, a network, a volume or an image.
type object struct {
	ID     string
	State  struct{ Status string }
	Config struct {
		Image  string
		Labels map[string]string
	}
	HostConfig      limits
	NetworkSettings struct {
		Ports    map[string][]struct{ HostPort string }
		Networks map[string]struct{ NetworkID string }
	}
	// Docker reports a network's subnets in IPAM, and Podman in Subnets.
	IPAM struct {
		Config []struct{ Subnet netip.Prefix }
	}
	Subnets []struct{ Subnet netip.Prefix }
	Options map[string]string
}

// inspect returns nil if the object does not exist.
func (e Engine) inspect(ctx context.Context, kind, name string) (*object, error) {
	out, err := e.run(ctx, kind, "inspect", name)
	if failedWith(err, notFoundPattern) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found [1]object
	if err := json.Unmarshal([]byte(out), &found); err != nil {
		return nil, fmt.Errorf("read what %s says of the %s %s: %w", e.binary, kind, name, err)
	}
	return &found[0], nil
}
