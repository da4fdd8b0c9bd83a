package spec

import (
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
)

func TestAnAddressOutranksTheFlags(t *testing.T) {
	s := apply(t, base(), Change{SSHAddresses: []string{"a.example", " ops@10.0.0.2:2222", "[fd00::3]"}, SSHUser: new("me"), SSHPort: new(23)})
	for number, want := range map[int]drivers.Login{
		1: {Address: "a.example", User: "me", Port: 23}, 2: {Address: "10.0.0.2", User: "ops", Port: 2222}, 3: {Address: "fd00::3", User: "me", Port: 23},
	} {
		if got := s.Remote.Login(number); got != want {
			t.Errorf("node %d: %+v, want %+v", number, got, want)
		}
	}
}

func TestNodesKeepTheirMachines(t *testing.T) {
	s := apply(t, base(), Change{SSHAddresses: []string{"a", "b", "c"}}).WithoutNode(2)
	s = apply(t, s, Change{SSHAddresses: append(s.Remote.AddressList(), "b")})
	if !slices.Equal(s.Nodes, []int{1, 3, 4}) || !slices.Equal(s.Remote.AddressList(), []string{"a", "c", "b"}) {
		t.Errorf("nodes %v on %v", s.Nodes, s.Remote.Addresses)
	}
	for _, c := range []Change{
		{SSHAddresses: []string{"a"}}, {SSHAddresses: []string{"a", "c", "a"}}, {SSHAddresses: []string{"a", "c", "b"}, Nodes: new(4)},
		{SSHPort: new(0)}, {SSHUser: new("-oProxyCommand=x")},
	} {
		if _, err := s.Apply(c, History{}); err == nil {
			t.Errorf("%+v is accepted", c)
		} else if reason, _ := fault.Explain(err); reason != fault.BadInput {
			t.Errorf("%+v: %s", c, reason)
		}
	}
}

// An address reaches a ProxyCommand's shell, so it must be plain.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"a", "u@h:22", "[::1]:22", "fd00::3", "-oX", "a b", "h:", "h:0", "u:p@h", "$(x)", "[$(x)]", "a;b@h", "h/path", "@h", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		login, err := parseAddress(text)
		if err == nil && (login.Address == "" || login.Address[0] == '-' || strings.ContainsAny(login.Address+login.User, " \t\n;&|$`'\"()<>*\\")) {
			t.Errorf("%q gives %+v", text, login)
		}
	})
}
