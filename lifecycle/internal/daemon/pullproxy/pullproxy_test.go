package pullproxy

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/shell"
)

func read(env map[string]string) (Settings, error) {
	return Read(func(name string) string { return env[name] })
}

func TestOnlyALoopbackProxyIsTunnelled(t *testing.T) {
	s, err := read(map[string]string{"http_proxy": "proxy.example:3128\r", "HTTPS_PROXY": "http://me:it's$x@LOCALHOST", "no_proxy": "a, *.b"})
	if err != nil || !maps.Equal(s.Tunnels, map[uint16]string{10281: "LOCALHOST:80"}) {
		t.Fatal(s.Tunnels, err)
	}
	out, err := shell.Run(exec.CommandContext(t.Context(), "sh", "-c", string(s.Script(".svc"))+`echo "$HTTP_PROXY|$HTTPS_PROXY|$NO_PROXY"`))
	if want := "http://proxy.example:3128|http://me:it%27s$x@127.0.0.1:10281|a, *.b,.svc\n"; err != nil || string(out) != want {
		t.Errorf("%q, %v; want %q", out, err, want)
	}
}

func TestNoProxyMeansNoScript(t *testing.T) {
	if s, err := read(map[string]string{"NO_PROXY": "a"}); err != nil || s.Script(".svc") != nil {
		t.Errorf("%q, %v", s.Script(), err)
	}
}

func TestABadURLIsNamedWithoutItsPassword(t *testing.T) {
	if _, err := read(map[string]string{"HTTP_PROXY": "http://me:secret@:x"}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}
