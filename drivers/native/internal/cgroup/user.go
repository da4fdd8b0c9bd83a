//go:build linux

package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"

	"github.com/drydock/drydock/drivers/internal/delegation"
	"github.com/drydock/drydock/internal/fault"
)

// CheckDelegation returns an error unless the user's own systemd can give a node the cgroup that it needs.
func CheckDelegation(user int) error { return checkDelegation(os.DirFS(mountPoint), user) }

func checkDelegation(cgroups fs.FS, user int) error {
	if _, err := fs.Stat(cgroups, "cgroup.controllers"); err != nil {
		return fault.New(fault.HostUnsuitable, "the host has cgroup v1, which systemd does not delegate to users").
			Advise("Boot the host with the kernel option systemd.unified_cgroup_hierarchy=1.")
	}
	controllers, err := fs.ReadFile(cgroups, fmt.Sprintf("user.slice/user-%[1]d.slice/user@%[1]d.service/cgroup.controllers", user))
	if err != nil {
		return fault.New(fault.HostUnsuitable, "your user has no systemd session").
			Advise(`Log in as that user directly, not through su or sudo, or run: sudo loginctl enable-linger "$USER"`)
	}
	return delegation.Check(strings.Fields(string(controllers)))
}

// managerOf returns the ID of the user whose systemd has the cgroup, or 0.
func managerOf(path string) (user int) {
	if match := regexp.MustCompile(`/user@(\d+)\.service/`).FindStringSubmatch(path); match != nil {
		user, _ = strconv.Atoi(match[1])
	}
	return user
}

// connect reaches the user's systemd, or the system's if user is 0.
func connect(ctx context.Context, user int) (*systemd.Conn, error) {
	if user == 0 {
		return systemd.NewWithContext(ctx)
	}
	return systemd.NewConnection(func() (*dbus.Conn, error) {
		// systemd's own socket also exists on a server that has no session bus.
		conn, err := dbus.Dial(fmt.Sprintf("unix:path=/run/user/%d/systemd/private", user), dbus.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		// The library would send this process's ID in the user namespace, which is 0.
		if err := conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(user))}); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return conn, nil
	})
}
