package spec

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drydock/drydock/internal/fault"
)

// Component is a Kubernetes component, or kubeadm, that --extra-config can configure.
type Component string

// The components are spelled as in --extra-config.
const (
	APIServer         Component = "apiserver"
	ControllerManager Component = "controller-manager"
	Scheduler         Component = "scheduler"
	Etcd              Component = "etcd"
	Kubelet           Component = "kubelet"
	KubeProxy         Component = "kube-proxy"
	Kubeadm           Component = "kubeadm"
)

// These limits apply to --extra-config.
const (
	MaxOptions     = 256
	MaxOptionBytes = 8192
)

// Option is one --extra-config value.
type Option struct {
	Component Component `json:"component"`
	Key       string    `json:"key"`
	Value     string    `json:"value"`
}

// Name returns COMPONENT.KEY.
func (o Option) Name() string   { return string(o.Component) + "." + o.Key }
func (o Option) String() string { return o.Name() + "=" + o.Value }

// ParseOption reads COMPONENT.KEY=VALUE. The value is everything after the first "=".
func ParseOption(text string) (Option, error) {
	if len(text) > MaxOptionBytes {
		return Option{}, fault.New(fault.BadInput, "--extra-config=%.40s... is longer than %d bytes", text, MaxOptionBytes)
	}
	name, value, found := strings.Cut(text, "=")
	if !found {
		return Option{}, fault.New(fault.BadInput, "--extra-config=%q has no value", text).
			Advise("Write COMPONENT.KEY=VALUE, such as apiserver.service-node-port-range=1-65535.")
	}
	if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return Option{}, fault.New(fault.BadInput, "the value of %q is not UTF-8 text", name)
	}
	option, err := parseOptionName(name)
	option.Value = value
	return option, err
}

func parseOptionName(name string) (Option, error) {
	components := []string{
		string(APIServer), string(ControllerManager), string(Scheduler), string(Etcd),
		string(Kubelet), string(KubeProxy), string(Kubeadm),
	}
	component, key, _ := strings.Cut(name, ".")
	if !slices.Contains(components, component) {
		return Option{}, fault.New(fault.BadInput, "%q names no component that takes options", name).
			Advise("Write COMPONENT.KEY, where COMPONENT is one of: %s.", strings.Join(components, ", "))
	}
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`).MatchString(key) {
		return Option{}, fault.New(fault.BadInput, "%q has no valid key", name).
			Advise("Write COMPONENT.KEY with the flag's name and no leading dashes, such as kubelet.max-pods.")
	}
	return Option{Component: Component(component), Key: key}, nil
}

// Options keeps the order in which options were given.
type Options []Option

// For returns the options of one component.
func (o Options) For(component Component) Options {
	return slices.DeleteFunc(slices.Clone(o), func(option Option) bool { return option.Component != component })
}

// Values returns every value given for COMPONENT.KEY.
func (o Options) Values(name string) []string {
	var values []string
	for _, option := range o {
		if option.Name() == name {
			values = append(values, option.Value)
		}
	}
	return values
}

// Last returns the last value given for COMPONENT.KEY, or fallback if there is none.
func (o Options) Last(name, fallback string) string {
	values := append([]string{fallback}, o.Values(name)...)
	return values[len(values)-1]
}

// List returns the comma-separated items in every value of COMPONENT.KEY.
func (o Options) List(name string) []string {
	return strings.FieldsFunc(strings.Join(o.Values(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// merge replaces the values of the keys that set names. A key keeps its place,
// so that repeating a command changes no command line and restarts nothing.
func (o Options) merge(set Options) Options {
	var merged Options
	for _, option := range slices.Concat(o, set) {
		if merged.Values(option.Name()) != nil {
			continue
		}
		values := set.Values(option.Name())
		if values == nil {
			values = o.Values(option.Name())
		}
		for _, option.Value = range values {
			merged = append(merged, option)
		}
	}
	return merged
}

// outputDirs returns the directories that an option makes its component write to. They are the parents of the option's
// paths, because log rotation and the creation of etcd's WAL both rename the path itself.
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

// canPersist reports whether a directory on the node survives a reboot, and can be mounted into a component's pod
// without hiding files that the component needs.
func canPersist(dir string) bool {
	return path.IsAbs(dir) && dir != "/" && dir != "/etc" && !slices.ContainsFunc([]string{
		"/bin", "/dev", "/lib", "/lib64", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr", "/var/run",
		"/etc/ca-certificates", "/etc/drydock", "/etc/kubernetes/manifests", "/etc/kubernetes/pki", "/etc/pki", "/etc/ssl",
	}, func(system string) bool { return strings.HasPrefix(dir+"/", system+"/") })
}

func (o Option) checkOutput() error {
	for _, dir := range o.outputDirs() {
		if !canPersist(dir) {
			return fault.New(fault.BadInput, "%s would write to %q, where the node cannot keep it", o.Name(), dir).
				Advise("Give an absolute path below /var/log or /var/lib.")
		}
	}
	return nil
}

// OutputDirs returns the node's directories to mount writable into a component's pod, so that the files it writes
// outlast its container.
func (s Spec) OutputDirs(c Component) (dirs []string) {
	for _, option := range s.Options.For(c) {
		dirs = append(dirs, slices.DeleteFunc(option.outputDirs(), func(dir string) bool { return !canPersist(dir) })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}
