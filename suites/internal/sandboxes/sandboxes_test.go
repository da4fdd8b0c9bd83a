package sandboxes_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/suites/internal/sandboxes"
)

func TestCommandsGetAHomeOfTheirOwn(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", "")
	sandbox := sandboxes.New(t.TempDir(), "d")
	storage := filepath.Join(home, ".local", "share", "containers")
	if err := errors.Join(os.MkdirAll(storage, 0o700), sandboxes.Create(t.Context(), sandbox)); err != nil {
		t.Fatal(err)
	}
	out, err := sandbox.Run(t.Context(), nil, "sh", "-ec", `touch ~/.toolrc ~/.local/share/containers/image; printf %s "$DOCKER_CONFIG"`)
	if err != nil || out != filepath.Join(home, ".docker") {
		t.Errorf("Docker's configuration is in %q: %v", out, err)
	}
	if err := os.RemoveAll(sandbox.Dir); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(home, ".toolrc")); err == nil {
		t.Error("the command wrote to the user's home")
	}
	if _, err := os.Stat(filepath.Join(storage, "image")); err != nil {
		t.Errorf("Podman's storage is not the user's: %v", err)
	}
}

func TestPodmanThatHasNeverRunKeepsItsStorageInTheUsersHome(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	const podman = "#!/bin/sh\nmkdir -p ~/.local/share/containers && touch ~/.local/share/containers/$1\n"
	sandbox := sandboxes.New(t.TempDir(), "podman")
	if err := errors.Join(os.WriteFile(filepath.Join(bin, "podman"), []byte(podman), 0o700), sandboxes.Create(t.Context(), sandbox)); err != nil {
		t.Fatal(err)
	}
	if _, err := sandbox.Run(t.Context(), nil, "podman", "import"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(home, ".local", "share", "containers", "import")); err != nil {
		t.Errorf("Podman's storage is not the user's: %v", err)
	}
}
