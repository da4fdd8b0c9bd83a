package cmdline

import (
	"cmp"
	"runtime/debug"
)

const (
	modulePath = "github.com/drydock/drydock"
	// devel is the go command's own word for a build whose version it does not know.
	devel = "(devel)"
)

// Version is the version of drydock's module. The go command takes it from the tag or commit, and adds
// "+dirty" if the tree has changes. It is "(devel)" after 'go run', with -buildvcs=false, or outside a clone.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return versionIn(info)
	}
	return devel
}

// versionIn also looks among the dependencies, because the version of a program that imports the suite is not the suite's.
func versionIn(info *debug.BuildInfo) string {
	for _, module := range info.Deps {
		if module.Path == modulePath {
			return cmp.Or(cmp.Or(module.Replace, module).Version, devel)
		}
	}
	return cmp.Or(info.Main.Version, devel)
}
