package hoststate

import (
	"crypto/rand"
	"errors"
	"os/exec"
	"strings"
	"testing"
)

func TestAProcessIsFoundByItsArguments(t *testing.T) {
	name := rand.Text()
	child := exec.CommandContext(t.Context(), "sh", "-c", "echo; read -r line", name)
	input, inErr := child.StdinPipe()
	output, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = errors.Join(input.Close(), child.Wait()) }()
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}

	if found, err := ProcessesNamed(name); err != nil || len(found) != 1 || !strings.HasSuffix(found[0], " "+name) {
		t.Errorf("found %q", found)
	}
	if found, err := ProcessesNamed(rand.Text()); err != nil || found != nil {
		t.Errorf("another name finds %q", found)
	}
}
