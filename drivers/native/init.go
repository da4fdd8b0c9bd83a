//go:build linux

package native

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/seed"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
)

const imageInit = "/usr/local/lib/drydock/init.sh"

// initConfig is what runInit reads from its standard input.
type initConfig struct {
	Name        string
	Address     netip.Addr
	Identity    drivers.Identity
	Hierarchies []cgroup.Hierarchy
	Mounts      []drivers.Mount
	Rootless    bool
}

// runInit is a node's first process. It builds the node's view of the file system
// and becomes the image's init, so it returns only on failure.
func runInit() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("only the native driver may start a node's init")
	}
	var config initConfig
	if err := json.NewDecoder(os.Stdin).Decode(&config); err != nil {
		return fmt.Errorf("read the node's configuration: %w", err)
	}
	// A new cgroup namespace applies only to the calling thread. Its root is the cgroup into which the
	// driver has just moved this process.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	unix.Umask(0o022)

	trees, err := detachTrees(config.Mounts)
	b := rootBuilder{err: err, rootless: config.Rootless}
	b.enterRoot()
	b.mountCgroups(config.Hierarchies)
	b.writeIdentity(config)
	b.do("share the host's directories", func() error { return attachTrees(trees) })
	b.do("run "+imageInit, func() error { return unix.Exec(imageInit, []string{imageInit}, nil) })
	return b.err
}

// rootBuilder sets up the node's root file system. After the first failure it skips every later call, and
// keeps the error.
type rootBuilder struct {
	rootless bool
	err      error
}

func (b *rootBuilder) do(what string, call func() error) {
	if b.err != nil {
		return
	}
	if err := call(); err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (b *rootBuilder) mount(source, target, kind string, flags uintptr, options string) {
	if kind != "" {
		b.do("make "+target, func() error { return os.MkdirAll(target, 0o755) })
	}
	b.do("mount "+target, func() error { return unix.Mount(source, target, kind, flags, options) })
}

func (b *rootBuilder) write(path, content string, mode os.FileMode) {
	b.do("make the directory of "+path, func() error { return os.MkdirAll(filepath.Dir(path), 0o755) })
	b.do("write "+path, func() error { return os.WriteFile(path, []byte(content), mode) })
}

func (b *rootBuilder) link(target, path string) {
	b.do("link "+path, func() error { return os.Symlink(target, path) })
}

func (b *rootBuilder) writeIdentity(config initConfig) {
	b.do("set the host name", func() error { return unix.Sethostname([]byte(config.Name)) })
	for _, file := range append(seed.Files(config.Name, config.Address, config.Identity), seed.ForMounts(config.Mounts)...) {
		b.write("/"+file.Path, file.Content, os.FileMode(file.Mode))
	}
	b.write("/etc/resolv.conf", "nameserver "+resolverAddress+"\n", 0o644)
}
