//go:build unix

package container

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/imageform"
)

const oldImage, newImage = "drydock.internal/node:old", "drydock.internal/node:new"

// lab is a machine that was started from oldImage, on testdata/engine.sh.
type lab struct {
	t *testing.T
	*Driver
	m    drivers.Machine
	boot drivers.Boot
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func started(t *testing.T) *lab {
	script, err := os.ReadFile("testdata/engine.sh")
	must(t, err)
	engine := Engine{program: filepath.Join(t.TempDir(), "engine")}
	must(t, os.WriteFile(engine.program, script, 0o700))
	hostKey, err := sshclient.NewKey()
	must(t, err)
	l := &lab{t: t, Driver: &Driver{Engine: engine}, m: drivers.Machine{Dir: t.TempDir(), Name: "dev", Index: 1}}
	l.boot.Identity.HostKey = hostKey
	must(t, l.start("old"))
	return l
}

// start offers the image with that ID, if there is one.
func (l *lab) start(id string) error {
	boot := l.boot
	if id != "" {
		boot.Image = imageform.Image{Path: filepath.Join(l.t.TempDir(), "root.tar"), ID: id}
		must(l.t, os.WriteFile(boot.Image.Path, nil, 0o600))
	}
	return l.Start(l.t.Context(), l.m, boot)
}

func (l *lab) remove(kind, name string) { must(l.t, l.Engine.remove(l.t.Context(), kind, name)) }

func (l *lab) expectImage(want string) {
	l.t.Helper()
	found, err := l.find(l.t.Context(), l.m)
	if stored := clusterOf(l.m).Image; found == nil || found.Config.Image != want || stored != want {
		l.t.Errorf("the container is %+v (%v) and the record has %q, want %s", found, err, stored, want)
	}
}

func TestAPrunedClusterKeepsItsImageWhileTheEngineHasIt(t *testing.T) {
	l := started(t)
	l.remove("container", clusterOf(l.m).name(l.m))
	must(t, l.start("new"))
	l.expectImage(oldImage)

	l.remove("container", clusterOf(l.m).name(l.m))
	l.remove("image", oldImage)
	must(t, l.start("new"))
	l.expectImage(newImage)
}

func TestALostImageNameIsTakenFromAnyContainer(t *testing.T) {
	l := started(t)
	for _, name := range []string{"dev", "dev-m02"} {
		must(t, os.WriteFile(clusterPath(l.m), []byte("{"), 0o600))
		l.m.Name = name
		must(t, l.start(""))
		l.expectImage(oldImage)
	}
}

func TestAContainerThatCannotBeMadeAgainIsKept(t *testing.T) {
	l := started(t)
	l.remove("image", oldImage)
	l.boot.Mounts = []drivers.Mount{{Host: "/host", Node: "/node"}}
	if err := l.start(""); err == nil || !strings.Contains(err.Error(), oldImage) {
		t.Errorf("start does not name the image: %v", err)
	}
	l.expectImage(oldImage)
}

func TestAnotherFormatIsRefusedButCanBeDeleted(t *testing.T) {
	l := started(t)
	const newer = `{"version":2,"id":7}`
	must(t, os.WriteFile(clusterPath(l.m), []byte(newer), 0o600))
	if err := l.start(""); err == nil || !strings.Contains(err.Error(), clusterPath(l.m)) {
		t.Errorf("start does not name the file: %v", err)
	}
	if kept, _ := os.ReadFile(clusterPath(l.m)); string(kept) != newer {
		t.Errorf("the file holds %s", kept)
	}
	must(t, l.Stop(t.Context(), l.m))
	must(t, l.Delete(t.Context(), l.m))
	if found, err := l.Engine.inspect(t.Context(), "container", clusterOf(l.m).name(l.m)); found != nil || err != nil {
		t.Errorf("%+v is left (%v)", found, err)
	}
}
