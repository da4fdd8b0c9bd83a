// Package sandboxes makes the directories in which a tool runs for one spec, and records the clusters in each.
package sandboxes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/userdirs"
)

// runsDir holds the sandboxes, within the cache.
const runsDir = "runs"

// New returns a sandbox with a random cluster name. It does not create the directory.
func New(cache, driver string) *tool.Sandbox {
	name := "e2e-" + strings.ToLower(rand.Text()[:8])
	return &tool.Sandbox{Cluster: name, Driver: driver, Dir: filepath.Join(cache, runsDir, name)}
}

// IsOwn reports whether New could have returned the sandbox, so that its directory may be removed.
func IsOwn(s *tool.Sandbox) bool {
	return filepath.Base(s.Dir) == s.Cluster && filepath.Base(filepath.Dir(s.Dir)) == runsDir
}

// Home is the HOME of the sandbox's commands.
func Home(s *tool.Sandbox) string { return filepath.Join(s.Dir, "home") }

// Create makes the sandbox's directory, and gives its commands a HOME of their own. Caches, Go, container
// engines and hypervisors are not the tool under test, and keep using the user's directories.
func Create(ctx context.Context, s *tool.Sandbox) error {
	home, homeErr := os.UserHomeDir()
	cache, cacheErr := os.UserCacheDir()
	config, configErr := os.UserConfigDir()
	images, imagesErr := userdirs.Cache()
	if err := errors.Join(homeErr, cacheErr, configErr, imagesErr, os.MkdirAll(Home(s), 0o700)); err != nil {
		return err
	}
	s.Env = append(s.Env, "HOME="+Home(s), "DRYDOCK_CACHE="+images)
	for _, variable := range [][2]string{
		{"XDG_CACHE_HOME", cache}, {"GOENV", filepath.Join(config, "go", "env")}, {"GOPATH", filepath.Join(home, "go")},
		{"DOCKER_CONFIG", filepath.Join(home, ".docker")}, {"VBOX_USER_HOME", virtualBoxHome(home, config)},
	} {
		s.Env = append(s.Env, variable[0]+"="+cmp.Or(os.Getenv(variable[0]), variable[1]))
	}
	if s.Driver == "podman" {
		// Rootless Podman makes its storage on first use and records the path, so that must not happen in a sandbox.
		// If Podman does not work, the tool under test will say so.
		_ = exec.CommandContext(ctx, "podman", "ps").Run()
	}
	// No variable moves only these directories.
	for _, shared := range []string{"Library/Caches", ".config/containers", ".local/share/containers", ".vmware", "Library/Preferences/VMware Fusion"} {
		target, link := filepath.Join(home, shared), filepath.Join(Home(s), shared)
		// Windows does not use HOME.
		if _, err := os.Stat(target); err != nil || runtime.GOOS == "windows" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		if err := os.Symlink(target, link); err != nil {
			return err
		}
	}
	return nil
}

// virtualBoxHome returns the user's VirtualBox directory. A user has only one VBoxSVC, which would
// otherwise read its registry of VMs from the sandbox's home and hide the real ones.
func virtualBoxHome(home, config string) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "VirtualBox")
	}
	dir := filepath.Join(home, ".VirtualBox")
	if _, err := os.Stat(dir); err != nil && runtime.GOOS != "windows" {
		return filepath.Join(config, "VirtualBox")
	}
	return dir
}
