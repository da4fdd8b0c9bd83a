package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/suites/internal/framework"
)

// settings is what a cluster must leave as it found it.
type settings struct {
	// Network holds the output of each command that shows links, routes and firewall rules.
	Network map[string][]string
	Kernel  map[string]string
	// Kubeconfig keeps its current context only if that is the cluster's, because start may switch to it and delete must switch away.
	Kubeconfig *api.Config
}

// seedKubeconfig writes an entry that stands for the user's own. Its server does not exist.
func seedKubeconfig(f *framework.Framework) {
	config := api.NewConfig()
	config.Clusters["work"] = &api.Cluster{Server: "https://work.invalid"}
	config.AuthInfos["work"] = &api.AuthInfo{Username: "someone"}
	config.Contexts["work"] = &api.Context{Cluster: "work", AuthInfo: "work", Namespace: "team"}
	framework.Arrange(clientcmd.WriteToFile(*config, f.Sandbox.Kubeconfig()))
}

func readSettings(ctx context.Context, f *framework.Framework) settings {
	config, err := clientcmd.LoadFromFile(f.Sandbox.Kubeconfig())
	framework.Must(err)
	if !strings.Contains(config.CurrentContext, f.Sandbox.Cluster) {
		config.CurrentContext = ""
	}
	if !onLinux {
		return settings{Kubeconfig: config}
	}
	s := settings{Network: map[string][]string{}, Kernel: kernelSettings(), Kubeconfig: config}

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
	// Counters, lifetimes and dated comments change by themselves.
	moving := regexp.MustCompile(`(?m)\[\d+:\d+\]|expires \d+sec|^#.*$`)
	for _, command := range commands {
		out, err := f.Sandbox.Run(ctx, nil, command[0], command[1:]...)
		framework.Arrange(err)
		s.Network[strings.Join(command, " ")] = strings.Split(moving.ReplaceAllString(out, ""), "\n")
	}
	return s
}

// kernelSettings reads every writable sysctl. The read-only ones are mostly counters.
func kernelSettings() map[string]string {
	// These two can be written, and the kernel changes them itself.
	moving := []string{"/proc/sys/kernel/ns_last_pid", "/proc/sys/kernel/perf_event_max_sample_rate"}
	values := map[string]string{}
	framework.Arrange(filepath.WalkDir("/proc/sys", func(path string, entry fs.DirEntry, err error) error {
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
	}))
	return values
}
