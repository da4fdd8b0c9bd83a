// Package hoststate reads what a cluster may leave behind on the machine that its tool runs on.
package hoststate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/shell"
)

// Settings are what a cluster must leave as it found it.
type Settings struct {
	// Listings holds the lines of each command that shows links, routes, firewall rules or a container engine's objects.
	Listings map[string][]string
	Kernel   map[string]string
}

// ReadSettings reads only the container engines' objects on other systems than Linux.
func ReadSettings(ctx context.Context) (Settings, error) {
	s := Settings{Listings: map[string][]string{}}
	for _, command := range append(networkCommands(), engineCommands(ctx)...) {
		out, err := shell.Run(exec.CommandContext(ctx, command[0], command[1:]...))
		if err != nil {
			return s, err
		}
		s.Listings[strings.Join(command[:min(len(command), 4)], " ")] = steadyLines(string(out))
	}
	if runtime.GOOS != "linux" {
		return s, nil
	}
	var err error
	s.Kernel, err = kernelSettings()
	return s, err
}

// steadyLines splits a listing, and leaves out what changes without the tool's doing.
func steadyLines(listing string) []string {
	const (
		counters = `\[\d+:\d+\]|expires \d+sec|^#.*$`
		// The kernel gives these to a bridge, such as docker0, when it has its first container.
		linkLocal = `^(local |anycast |multicast )?(fe80|ff00)::.*\n|fe80::\S+ `
	)
	return strings.Split(regexp.MustCompile("(?m)"+counters+"|"+linkLocal).ReplaceAllString(listing, ""), "\n")
}

func networkCommands() [][]string {
	if runtime.GOOS != "linux" {
		return nil
	}
	commands := [][]string{{"ip", "-brief", "address"}, {"ip", "route", "show", "table", "all"}, {"ip", "rule"}}
	// Only root can read or change the firewall.
	if os.Geteuid() == 0 {
		commands = append(commands, []string{"nft", "--stateless", "list", "ruleset"})
	}
	// Legacy iptables is queried only if it is in use, because the query would load its kernel module.
	if tables, _ := os.ReadFile("/proc/net/ip_tables_names"); len(tables) > 0 {
		if _, err := exec.LookPath("iptables-legacy-save"); err == nil {
			commands = append(commands, []string{"iptables-legacy-save"})
		}
	}
	return commands
}

// engineCommands list the objects of each engine that answers. Images are left out, since they are a cache.
func engineCommands(ctx context.Context) (commands [][]string) {
	for _, engine := range []string{"docker", "podman"} {
		if exec.CommandContext(ctx, engine, "ps").Run() == nil {
			commands = append(commands, []string{engine, "container", "ls", "--all", "--format={{.Names}}"},
				[]string{engine, "volume", "ls", "--quiet"}, []string{engine, "network", "ls", "--format={{.Name}}"})
		}
	}
	return commands
}

// kernelSettings reads every writable sysctl. The read-only ones are mostly counters.
func kernelSettings() (map[string]string, error) {
	// These two can be written, and the kernel changes them itself.
	moving := []string{"/proc/sys/kernel/ns_last_pid", "/proc/sys/kernel/perf_event_max_sample_rate"}
	values := map[string]string{}
	return values, filepath.WalkDir("/proc/sys", func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || slices.Contains(moving, path) {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o200 != 0 {
			if value, err := os.ReadFile(path); err == nil {
				values[path] = string(value)
			}
		}
		return nil
	})
}
