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

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// Engine is all that differs between the programs.
type Engine struct {
	program string
	// traits is a template for "info". It prints the system, and "rootless" if that is so.
	traits string
	// cpus is another, which prints the version of cgroups and the number of CPUs.
	cpus string
	// endpoint, if set, is a command that prints where the engine is.
	endpoint []string
	create   []string
	// wake and rootful are advice.
	wake, rootful string
}

// Docker is Docker Engine or Docker Desktop.
func Docker() Engine {
	return Engine{
		program: "docker", traits: "{{.OSType}} {{.SecurityOptions}}", cpus: "{{.CgroupVersion}} {{.NCPU}}",
		endpoint: []string{"context", "inspect", "--format={{.Endpoints.docker.Host}}"},
		wake:     "Start Docker. If that is not allowed to you, join the group docker and log in again.",
		rootful:  "Switch to the system's daemon with 'docker context use default'.",
	}
}

// Podman is Podman on Linux, or its machine elsewhere.
func Podman() Engine {
	return Engine{
		program: "podman", traits: "{{.Host.OS}} {{if .Host.Security.Rootless}}rootless{{end}}", cpus: "{{.Host.CgroupsVersion}} {{.Host.CPUs}}",
		create:  []string{"--http-proxy=false"},
		wake:    "On macOS and Windows, run 'podman machine start'.",
		rootful: "Run drydock with sudo or, on macOS and Windows, run 'podman machine set --rootful'.",
	}
}

func (e Engine) check(ctx context.Context) error {
	if _, err := exec.LookPath(e.program); err != nil {
		return fault.New(fault.HostUnsuitable, "%s is not on PATH", e.program).Advise("Install it.")
	}
	if e.endpoint != nil {
		// An old client has no contexts, and "info" says what is wrong with the rest.
		where, _ := e.run(ctx, e.endpoint...)
		if isRemote(where) {
			return fault.New(fault.HostUnsuitable, "%s is set to use %s, whose loopback ports this host cannot reach", e.program, where).
				Advise("Run drydock on that machine, or bring it with --driver=ssh.")
		}
	}
	switch traits, err := e.run(ctx, "info", "--format="+e.traits); {
	case err != nil:
		return fault.New(fault.HostUnsuitable, "%w", err).Advise("%s", e.wake)
	case !strings.HasPrefix(traits, "linux"):
		return fault.New(fault.HostUnsuitable, "%s does not run Linux containers", e.program).Advise("%s", e.wake)
	case strings.Contains(traits, "rootless"):
		return fault.New(fault.HostUnsuitable, "%s is rootless, and a node needs a privileged container", e.program).Advise("%s", e.rootful)
	}
	return nil
}

func isRemote(endpoint string) bool {
	address, err := url.Parse(endpoint)
	return err == nil && slices.Contains([]string{"tcp", "ssh"}, address.Scheme) &&
		!slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname())
}

func (e Engine) run(ctx context.Context, args ...string) (string, error) {
	return e.feed(ctx, nil, args...)
}

func (e Engine) feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, e.program, args...)
	cmd.Stdin = stdin
	out, err := shell.Run(cmd)
	return strings.TrimSpace(string(out)), e.explain(ctx, err)
}

// stream is for a command that reads or writes more than fits in memory. Either file may be nil.
func (e Engine) stream(ctx context.Context, in, out *os.File, args ...string) error {
	cmd := exec.CommandContext(ctx, e.program, args...)
	if in != nil {
		cmd.Stdin = in
	}
	if out != nil {
		cmd.Stdout = out
	}
	_, err := shell.Run(cmd)
	return e.explain(ctx, err)
}

func (e Engine) explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.Engine, "%w", err).Advise("See whether '%s info' works, and run the command again.", e.program)
	}
	return errors.Join(err, ctx.Err())
}

// said reports whether a command failed with these words. Neither engine has exit codes for them.
func said(err error, pattern string) bool {
	failure, ok := errors.AsType[*shell.Error](err)
	return ok && regexp.MustCompile("(?i)"+pattern).MatchString(failure.Output)
}

const missing = `no such (container|network|volume|image)|network \S+ not found|network not found|image not known`

// remove succeeds if the thing is not there, too.
func (e Engine) remove(ctx context.Context, kind string, args ...string) error {
	if _, err := e.run(ctx, append([]string{kind, "rm"}, args...)...); !said(err, missing) {
		return err
	}
	return nil
}

// object is what drydock reads of a container, a network, a volume or an image.
type object struct {
	ID     string
	State  struct{ Status string }
	Config struct {
		Image  string
		Labels map[string]string
	}
	HostConfig      struct{ CpusetCpus string }
	NetworkSettings struct {
		Ports    map[string][]struct{ HostPort string }
		Networks map[string]struct{ NetworkID string }
	}
	// Docker has the first, and Podman the second.
	IPAM struct {
		Config []struct{ Subnet netip.Prefix }
	}
	Subnets []struct{ Subnet netip.Prefix }
}

// inspect returns nil if there is no such thing.
func (e Engine) inspect(ctx context.Context, kind, name string) (*object, error) {
	out, err := e.run(ctx, kind, "inspect", name)
	if said(err, missing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found [1]object
	if err := json.Unmarshal([]byte(out), &found); err != nil {
		return nil, fmt.Errorf("read what %s says of the %s %s: %w", e.program, kind, name, err)
	}
	return &found[0], nil
}
