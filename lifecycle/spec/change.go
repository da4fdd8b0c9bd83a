package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
)

// Change is what a start asks for, as the user wrote it. A nil field keeps its value.
type Change struct {
	Driver            *string
	KubernetesVersion *string
	NoKubernetes      *bool
	CNI               *string
	CPUs              *int
	Memory            *string
	DiskSize          *string
	Offline           *bool
	Nodes             *int
	// SetOptions holds COMPONENT.KEY=VALUE, and UnsetOptions COMPONENT.KEY.
	SetOptions   []string
	UnsetOptions []string
	// Addons are enabled beside those that already are.
	Addons []string
	// SSHAddresses has one for each node. The two files' paths are absolute.
	SSHAddresses               []string
	SSHUser, SSHKey, SSHConfig *string
	SSHPort                    *int
}

// History is what has happened to a cluster, as far as it limits a change.
type History struct {
	Exists bool
	// Registered is true once a node may have registered with the API.
	Registered bool
	// Retired numbers are not given to new nodes.
	Retired []int
}

// Apply returns the spec with the change made. New and existing clusters take
// the same path; an existing one then refuses what it could not apply.
func (s Spec) Apply(c Change, h History) (Spec, error) {
	next := s.Clone()
	assign(&next.Driver, c.Driver)
	assign(&next.NoKubernetes, c.NoKubernetes)
	assign(&next.Offline, c.Offline)
	assign(&next.CPUs, c.CPUs)
	assign(&next.CNI, (*CNI)(c.CNI))
	if c.KubernetesVersion != nil {
		next.KubernetesVersion = "v" + strings.TrimPrefix(*c.KubernetesVersion, "v")
	}
	if err := cmp.Or(next.applySizes(c), next.applyOptions(c), next.applyNodes(c.Nodes, h.Retired),
		next.applyRemote(c, s.Nodes, h.Retired), next.applyAddons(c.Addons)); err != nil {
		return s, err
	}
	if next.CNI != CNIAuto && next.CNI != CNINone {
		return s, fault.New(fault.BadInput, "--cni=%q is not a pod network", next.CNI).Advise("Choose from: %s, %s.", CNIAuto, CNINone)
	}
	if h.Exists {
		if err := checkTransition(s, next, h.Registered); err != nil {
			return s, err
		}
	}
	if next.NoKubernetes && len(next.Options) > 0 {
		return s, fault.New(fault.BadInput, "--extra-config has nothing to act on with --no-kubernetes").Advise("Leave one of them out.")
	}
	if err := next.checkPodRangeFits(); err != nil {
		return s, err
	}
	return next, nil
}

func assign[T comparable](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (s *Spec) applySizes(c Change) error {
	if s.CPUs < 1 || s.CPUs > MaxCPUs {
		return fault.New(fault.BadInput, "--cpus=%d is out of range", s.CPUs).Advise("Give between 1 and %d.", MaxCPUs)
	}
	var memoryErr, diskErr error
	if c.Memory != nil {
		s.MemoryMiB, memoryErr = parseMiB("--memory", *c.Memory, MinMemoryMiB)
	}
	if c.DiskSize != nil {
		s.DiskMiB, diskErr = parseMiB("--disk-size", *c.DiskSize, MinDiskMiB)
	}
	return errors.Join(memoryErr, diskErr)
}

func (s *Spec) applyOptions(c Change) error {
	var set Options
	for _, text := range c.SetOptions {
		option, err := ParseOption(text)
		if err != nil {
			return err
		}
		set = append(set, option)
	}
	if len(set) > MaxOptions {
		return set.check()
	}
	for _, name := range c.UnsetOptions {
		if _, err := parseOptionName(name); err != nil {
			return err
		}
		if set.Values(name) != nil {
			return fault.New(fault.BadInput, "%s is both set and unset", name).Advise("Leave one of them out.")
		}
		s.Options = slices.DeleteFunc(s.Options, func(o Option) bool { return o.Name() == name })
	}
	s.Options = s.Options.merge(set)
	return s.Options.check()
}

func (s *Spec) applyNodes(count *int, retired []int) error {
	switch {
	case count == nil:
		return nil
	case *count < 1 || *count > MaxNodes:
		return fault.New(fault.BadInput, "a cluster cannot have %d nodes", *count).Advise("Give between 1 and %d.", MaxNodes)
	case *count < len(s.Nodes):
		return fault.New(fault.Unchangeable, "--nodes=%d would remove nodes from the %d that exist", *count, len(s.Nodes)).
			Advise("Name the ones to remove with 'drydock node delete'.")
	}
	// Count on from the last node, as minikube does, and fill gaps only at the end.
	for number := slices.Max(s.Nodes); len(s.Nodes) < *count; {
		number = number%drivers.MaxIndex + 1
		if !slices.Contains(s.Nodes, number) && !slices.Contains(retired, number) {
			s.Nodes = append(s.Nodes, number)
		}
	}
	slices.Sort(s.Nodes)
	return nil
}

func (s *Spec) applyAddons(names []string) (err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if _, enabled := s.Addon(name); !enabled {
			if *s, err = s.WithAddon(Addon{Name: name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Diff describes, a line each, how next differs from s.
func (s Spec) Diff(next Spec) []string {
	var lines []string
	compare := func(name, from, to string) {
		if from != to {
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", name, cmp.Or(from, "(default)"), cmp.Or(to, "(default)")))
		}
	}
	before, after := s.settings(), next.settings()
	for i := range before {
		compare(before[i][0], before[i][1], after[i][1])
	}
	var seen []string
	for _, option := range slices.Concat(s.Options, next.Options) {
		if name := option.Name(); !slices.Contains(seen, name) {
			seen = append(seen, name)
			compare(name, quoteAll(s.Options.Values(name)), quoteAll(next.Options.Values(name)))
		}
	}
	return lines
}

func (s Spec) settings() [][2]string {
	var addons []string
	for _, addon := range s.Addons {
		addons = append(addons, strings.TrimSpace(addon.Name+" "+addon.Image))
	}
	return [][2]string{
		{"no-kubernetes", fmt.Sprint(s.NoKubernetes)}, {"cni", string(s.CNI)}, {"cpus", fmt.Sprint(s.CPUs)},
		{"memory", fmt.Sprintf("%d MiB", s.MemoryMiB)}, {"disk-size", fmt.Sprintf("%d MiB", s.DiskMiB)},
		{"offline", fmt.Sprint(s.Offline)}, {"nodes", fmt.Sprint(len(s.Nodes))},
		{"addons", cmp.Or(strings.Join(addons, ", "), "none")},
		{"ssh-ip-address", strings.Join(s.Remote.AddressList(), ", ")}, {"ssh-port", fmt.Sprint(cmp.Or(s.Remote.Port, drivers.SSHPort))},
		{"ssh-user", s.Remote.User}, {"ssh-key", s.Remote.KeyFile}, {"ssh-config", s.Remote.ConfigFile},
	}
}

func quoteAll(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = fmt.Sprintf("%q", value)
	}
	return strings.Join(quoted, ", ")
}
