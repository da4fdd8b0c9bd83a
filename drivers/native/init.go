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

// orders is what Init reads from its standard input.
type orders struct {
	Name        string
	Address     netip.Addr
	Identity    drivers.Identity
	Hierarchies []cgroup.Hierarchy
	Mounts      []drivers.Mount
}

// Init is a node's first process. It builds the node's view of the file system
// and becomes the image's init, so it returns only on failure.
func Init() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("only the native driver may start a node's init")
	}
	var o orders
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return fmt.Errorf("read orders: %w", err)
	}
	// The cgroup namespace is the thread's, and is rooted where the driver has
	// just moved this process.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	unix.Umask(0o022)

	trees, err := detachTrees(o.Mounts)
	b := builder{err: err}
	b.enterRoot()
	b.mountDev()
	b.mountCgroups(o.Hierarchies)
	b.writeIdentity(o)
	b.do("share the host's directories", func() error { return attachTrees(trees) })
	b.do("run "+imageInit, func() error { return unix.Exec(imageInit, []string{imageInit}, nil) })
	return b.err
}

// builder makes a sequence of system calls and stops at the first failure.
type builder struct{ err error }

func (b *builder) do(what string, call func() error) {
	if b.err != nil {
		return
	}
	if err := call(); err != nil {
		b.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (b *builder) mount(source, target, kind string, flags uintptr, options string) {
	if kind != "" {
		b.do("make "+target, func() error { return os.MkdirAll(target, 0o755) })
	}
	b.do("mount "+target, func() error { return unix.Mount(source, target, kind, flags, options) })
}

func (b *builder) write(path, content string, mode os.FileMode) {
	b.do("make the directory of "+path, func() error { return os.MkdirAll(filepath.Dir(path), 0o755) })
	b.do("write "+path, func() error { return os.WriteFile(path, []byte(content), mode) })
}

func (b *builder) link(target, path string) {
	b.do("link "+path, func() error { return os.Symlink(target, path) })
}

func (b *builder) writeIdentity(o orders) {
	b.do("set the host name", func() error { return unix.Sethostname([]byte(o.Name)) })
	for _, file := range seed.Files(o.Name, o.Address, o.Identity) {
		b.write("/"+file.Path, file.Content, os.FileMode(file.Mode))
	}
	b.write("/etc/resolv.conf", "nameserver "+resolverAddress+"\n", 0o644)
}
