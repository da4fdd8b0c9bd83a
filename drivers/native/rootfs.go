//go:build linux

package native

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers/native/internal/cgroup"
)

const restricted = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

const modulesDir = "/lib/modules"

// enterRoot makes the node's disk the root. Paths are relative to the node's
// directory, since overlay options cannot hold every path that a user may have.
func (b *rootBuilder) enterRoot() {
	b.mount("", "/", "", unix.MS_PRIVATE|unix.MS_REC, "")
	options := fmt.Sprintf("lowerdir=../../%s/%s,upperdir=%s,workdir=%s,index=off", imageDir, rootDir, upperDir, workDir)
	if b.rootless {
		// Only the real root can set the extended attributes that overlayfs uses by default.
		options += ",userxattr"
	}
	b.mount("overlay", "root", "overlay", 0, options)
	// /var is a plain directory, because containerd cannot put overlayfs snapshots on another overlayfs.
	b.mount(varDir, "root/var", "", unix.MS_BIND, "")
	b.mountDev("root/dev")
	// Pods that run modprobe, such as kube-proxy's and those of CNI plugins, need the kernel's modules.
	if _, err := os.Stat(modulesDir); err == nil {
		b.do("make "+modulesDir, func() error { return os.MkdirAll("root/usr"+modulesDir, 0o755) })
		b.mount(modulesDir, "root/usr"+modulesDir, "", unix.MS_BIND, "")
		b.mount("", "root/usr"+modulesDir, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|restricted, "")
	}

	b.mount("proc", "root/proc", "proc", restricted, "")
	if b.rootless {
		// In a user namespace, a read-only superblock would keep privileged pods from mounting a sysfs of their own.
		b.mount("sysfs", "root/sys", "sysfs", restricted, "")
		b.mount("", "root/sys", "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|restricted, "")
	} else {
		b.mount("sysfs", "root/sys", "sysfs", restricted|unix.MS_RDONLY, "")
	}

	b.do("enter the root", func() error { return os.Chdir("root") })
	b.do("pivot the root", func() error { return unix.PivotRoot(".", ".") })
	b.do("detach the host's root", func() error { return unix.Unmount(".", unix.MNT_DETACH) })
	b.do("enter the new root", func() error { return os.Chdir("/") })
	b.mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
}

// mountDev fills the directory with basic devices only, so that the node gets none of the host's disks.
func (b *rootBuilder) mountDev(dev string) {
	b.mount("tmpfs", dev, "tmpfs", unix.MS_NOSUID, "mode=755")
	b.bindFile(consoleLog, dev+"/console")
	b.do("make /dev/net", func() error { return os.Mkdir(dev+"/net", 0o755) })
	for name, device := range map[string]uint64{
		"null": unix.Mkdev(1, 3), "zero": unix.Mkdev(1, 5), "full": unix.Mkdev(1, 7), "random": unix.Mkdev(1, 8),
		"urandom": unix.Mkdev(1, 9), "tty": unix.Mkdev(5, 0), "net/tun": unix.Mkdev(10, 200), "fuse": unix.Mkdev(10, 229),
	} {
		path := filepath.Join(dev, name)
		if !b.rootless {
			b.do("make "+path, func() error { return unix.Mknod(path, unix.S_IFCHR, int(device)) })
			b.do("open up "+path, func() error { return os.Chmod(path, 0o666) })
		} else if _, err := os.Stat("/dev/" + name); err == nil {
			// No device can be made in a user namespace.
			b.bindFile("/dev/"+name, path)
		}
	}
	b.mount("devpts", dev+"/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
	b.mount("tmpfs", dev+"/shm", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
	b.link("pts/ptmx", dev+"/ptmx")
}

func (b *rootBuilder) bindFile(source, target string) {
	b.write(target, "", 0o600)
	b.mount(source, target, "", unix.MS_BIND, "")
}

func (b *rootBuilder) mountCgroups(hierarchies []cgroup.Hierarchy) {
	const root = "/sys/fs/cgroup"
	if len(hierarchies) == 0 {
		b.mount("cgroup2", root, "cgroup2", restricted, "")
		return
	}
	b.mount("tmpfs", root, "tmpfs", restricted, "mode=755")
	for _, h := range hierarchies {
		if h.Controllers == "" {
			b.mount("cgroup2", filepath.Join(root, "unified"), "cgroup2", restricted, "")
			continue
		}
		name, named := strings.CutPrefix(h.Controllers, "name=")
		options := h.Controllers
		if named {
			options = "none," + options
		}
		b.mount("cgroup", filepath.Join(root, name), "cgroup", restricted, options)
		if controllers := strings.Split(name, ","); len(controllers) > 1 {
			for _, controller := range controllers {
				b.link(name, filepath.Join(root, controller))
			}
		}
	}
}
