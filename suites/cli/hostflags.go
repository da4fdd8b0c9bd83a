package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/fault"
)

// hostOptions holds the flags that choose the machines for a run: this host, a test host or existing machines.
type hostOptions struct {
	// testHost is empty for a run outside a test host.
	testHost  testhost.Name
	giveUp    bool
	addresses []string
	key       string
}

// testHostValue is a flag that takes the name of a test host, or a boolean for the default one.
type testHostValue testhost.Name

func (v *testHostValue) String() string { return string(*v) }
func (*testHostValue) Type() string     { return "name" }

func (v *testHostValue) Set(text string) error {
	if on, err := strconv.ParseBool(text); err == nil && !on {
		*v = ""
		return nil
	} else if on {
		text = string(testhost.Default)
	}
	name, err := testhost.ParseName(text)
	if err != nil {
		_, advice := fault.Explain(err) // pflag keeps only an error's text.
		return fmt.Errorf("%w. %s", err, advice)
	}
	*v = testHostValue(name)
	return nil
}

func hostFlags(flags *pflag.FlagSet) *hostOptions {
	var p hostOptions
	flags.Var((*testHostValue)(&p.testHost), "test-host", "run in a disposable test host, as the drivers none and ssh do by default; its `name` can be debian12, workstation or workstation-root")
	flags.Lookup("test-host").NoOptDefVal = string(testhost.Default)
	flags.BoolVar(&p.giveUp, "give-up-machine", false, "let the specs take over and damage this machine (driver none) or the named ones (driver ssh)")
	flags.StringSliceVar(&p.addresses, "ssh-ip-address", nil, "the three machines that the specs may take over, each as `USER@HOST:PORT`")
	flags.StringVar(&p.key, "ssh-key", "", "the `file` with the private key for those machines")
	return &p
}

// resolve validates the flags, decides whether to use a test host, and returns the existing machines that the specs may take over.
func (p *hostOptions) resolve(subject subject, driver string) (machines []tool.Machine, err error) {
	takesOver, named := slices.Contains([]string{"none", "ssh"}, driver), p.addresses != nil || p.key != ""
	switch {
	case p.giveUp && (p.testHost != "" || !takesOver):
		return nil, fault.New(fault.BadInput, "--give-up-machine is for the drivers none and ssh, without --test-host").Advise("Leave one out.")
	case named != (p.giveUp && driver == "ssh") || (named && (len(p.addresses) < 3 || p.key == "")):
		return nil, fault.New(fault.BadInput, "--driver=ssh --give-up-machine, three machines in --ssh-ip-address and --ssh-key go together").
			Advise("Give all of them, or neither of the last three to use test hosts.")
	}
	if takesOver && !p.giveUp {
		p.testHost = cmp.Or(p.testHost, testhost.Default)
	}
	if p.testHost != "" {
		offline, limited := map[string][]string{"minikube": {"docker", "none"}, "kind": {"docker"}}[subject.argument]
		if limited && !slices.Contains(offline, driver) {
			return nil, fault.New(fault.BadInput, "in a test host, %s has no images for the driver %s", subject.argument, driver).
				Advise("Give --driver=%s, or run it on a machine with internet.", strings.Join(offline, " or --driver="))
		}
		return nil, testhost.Check(p.testHost, driver)
	}
	key, err := filepath.Abs(p.key)
	for _, address := range p.addresses {
		machines = append(machines, tool.Machine{Address: strings.TrimSpace(address), Key: key})
	}
	return machines, err
}
