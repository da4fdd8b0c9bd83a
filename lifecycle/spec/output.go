package spec

import (
	"path"
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// outputDirs returns the directories in which an option has its component write.
// They are the parents of its paths, since logs are rotated, and etcd's WAL is made, by renaming.
func (o Option) outputDirs() (dirs []string) {
	var paths []string
	switch o.Name() {
	case "apiserver.audit-log-path", "etcd.wal-dir":
		paths = []string{o.Value}
	case "etcd.log-outputs":
		paths = strings.Split(o.Value, ",")
	}
	for _, name := range paths {
		if !slices.Contains([]string{"", "-", "default", "stdout", "stderr", "systemd/journal", "/dev/stdout", "/dev/stderr", "/dev/null"}, name) {
			dirs = append(dirs, path.Dir(path.Clean(name)))
		}
	}
	return dirs
}

// canKeep reports whether the node's directory lasts, and can be mounted without hiding what a component needs.
func canKeep(dir string) bool {
	return path.IsAbs(dir) && dir != "/" && dir != "/etc" && !slices.ContainsFunc([]string{
		"/bin", "/dev", "/lib", "/lib64", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr", "/var/run",
		"/etc/ca-certificates", "/etc/drydock", "/etc/kubernetes/manifests", "/etc/kubernetes/pki", "/etc/pki", "/etc/ssl",
	}, func(system string) bool { return strings.HasPrefix(dir+"/", system+"/") })
}

func (o Option) checkOutput() error {
	for _, dir := range o.outputDirs() {
		if !canKeep(dir) {
			return fault.New(fault.BadInput, "%s would write to %q, where the node cannot keep it", o.Name(), dir).
				Advise("Give an absolute path below /var/log or /var/lib.")
		}
	}
	return nil
}

// OutputDirs returns the node's directories that a component must be able to write to, so that its files outlast its container.
func (s Spec) OutputDirs(c Component) (dirs []string) {
	for _, option := range s.Options.For(c) {
		dirs = append(dirs, slices.DeleteFunc(option.outputDirs(), func(dir string) bool { return !canKeep(dir) })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}
