//go:build linux

package native

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// onOwnThread runs fn on a thread that ends with it, so that a namespace it
// enters never serves other goroutines.
func onOwnThread(fn func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			done <- fn()
			return
		}
		// Go never ends the main thread, so it would keep the namespace alive. Hold it here and use another one.
		done <- onOwnThread(fn)
		runtime.UnlockOSThread()
	}()
	return <-done
}

// inNetworkNamespace runs fn in the network namespace at path.
func inNetworkNamespace(path string, fn func() error) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return onOwnThread(func() error {
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("enter %s: %w", path, err)
		}
		return fn()
	})
}

// inMountNamespace runs fn with a process's view of the file system.
func inMountNamespace(pid int, fn func() error) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/mnt", pid))
	if err != nil {
		return err
	}
	defer namespace.Close()
	return onOwnThread(func() error {
		// setns(2) refuses a thread that shares its root and working directory with other threads.
		if err := unix.Unshare(unix.CLONE_FS); err != nil {
			return fmt.Errorf("enter the node's mounts: %w", err)
		}
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS); err != nil {
			return fmt.Errorf("enter the node's mounts: %w", err)
		}
		return fn()
	})
}

func isNamespace(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Type == unix.NSFS_MAGIC
}

// createNetworkNamespace keeps a new namespace alive by mounting it on path.
// The mount comes after setUp, so that a namespace that exists is complete.
func createNetworkNamespace(path string, setUp func() error) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("make a network namespace: %w", err)
		}
		if err := setUp(); err != nil {
			return err
		}
		return unix.Mount("/proc/thread-self/ns/net", path, "", unix.MS_BIND, "")
	})
}

func removeNetworkNamespace(path string) error {
	if isNamespace(path) {
		if err := unix.Unmount(path, unix.MNT_DETACH); err != nil {
			return err
		}
	}
	return os.RemoveAll(path)
}

func inOwnUserNamespace(pid int) bool {
	own, _ := os.Readlink("/proc/self/ns/user")
	theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/user", pid))
	return own == theirs
}
