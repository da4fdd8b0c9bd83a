package userns

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// Check returns an error, with advice, if the user cannot act as root in a user namespace.
func Check(ctx context.Context) error {
	if _, err := exec.LookPath("newuidmap"); err != nil {
		return fault.New(fault.HostUnsuitable, "newuidmap is not installed").
			Advise("Run 'sudo apt-get install uidmap'. Other distributions have it in shadow-utils or shadow.")
	}
	// AppArmor may allow the namespace and deny every capability in it, so /proc is mounted. 65534 is the highest ID in a node.
	command := Unshare("--mount", "--pid", "--fork", "--mount-proc", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "true")
	_, err := shell.Run(exec.CommandContext(ctx, command[0], command[1:]...))
	if err == nil || ctx.Err() != nil {
		return err
	}
	self, _ := os.Executable() // Only the advice would be worse without it.
	return explain(err, os.DirFS("/proc/sys"), self)
}

// explain finds the cause in unshare's output and in the kernel's settings.
func explain(err error, sysctls fs.FS, self string) error {
	is := func(sysctl, want string) bool {
		value, _ := fs.ReadFile(sysctls, strings.ReplaceAll(sysctl, ".", "/"))
		return strings.TrimSpace(string(value)) == want
	}
	disabled := func(sysctl, value string) error {
		return fault.New(fault.HostUnsuitable, "user namespaces are turned off, since %s is 0", sysctl).Advise("Run 'sudo sysctl %s=%s'.", sysctl, value)
	}
	const appArmor = "kernel.apparmor_restrict_unprivileged_userns"
	_, said, _ := strings.Cut(err.Error(), "\n")
	switch {
	case strings.Contains(said, "--map-auto"):
		return fault.New(fault.HostUnsuitable, "unshare is older than util-linux 2.38, and cannot map subordinate IDs").
			Advise("Use Debian 12, Ubuntu 24.04 or a later release, or run the command as root.")
	case is("user.max_user_namespaces", "0"):
		return disabled("user.max_user_namespaces", "15000")
	case is("kernel.unprivileged_userns_clone", "0"):
		return disabled("kernel.unprivileged_userns_clone", "1")
	case strings.Contains(said, "/etc/sub"), strings.Contains(said, "setresuid"), strings.Contains(said, "setresgid"):
		return fault.New(fault.HostUnsuitable, "your user does not have 65536 subordinate IDs in /etc/subuid and /etc/subgid").
			Advise(`Give it a range that no other user has: sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 "$USER"`)
	case is(appArmor, "1"):
		profile := fmt.Sprintf("abi <abi/4.0>, profile drydock %q flags=(unconfined) { userns, }", self)
		return fault.New(fault.HostUnsuitable, "AppArmor denies drydock a user namespace, since %s is 1", appArmor).
			Advise("Allow it for this binary: %s | sudo tee /etc/apparmor.d/drydock && sudo apparmor_parser -r /etc/apparmor.d/drydock", shell.Join("echo", profile))
	}
	return fault.New(fault.HostUnsuitable, "cannot make a user namespace: %w", err).Advise("Run the command as root.")
}
