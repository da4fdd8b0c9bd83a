package cmdline

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsThatOfDrydocksModule(t *testing.T) {
	own, ok := debug.ReadBuildInfo()
	if !ok || own.Main.Path != modulePath {
		t.Fatalf("the module is not %s: %+v", modulePath, own)
	}
	imported := func(replace *debug.Module) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main: debug.Module{Path: "example.com/tool", Version: "v9.0.0"},
			Deps: []*debug.Module{{Path: "example.com/other", Version: "v8.0.0"}, {Path: modulePath, Version: "v1.2.0", Replace: replace}},
		}
	}
	for want, info := range map[string]*debug.BuildInfo{
		"v1.0.0+dirty": {Main: debug.Module{Path: modulePath, Version: "v1.0.0+dirty"}},
		"v1.2.0":       imported(nil),
		"v1.2.1":       imported(&debug.Module{Path: "example.com/fork", Version: "v1.2.1"}),
		"(devel)":      imported(&debug.Module{Path: "../drydock"}),
	} {
		if got := versionIn(info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
