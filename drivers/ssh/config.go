package ssh

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// destination is a drivers.Login with the defaults and the ssh_config settings filled in.
type destination struct {
	host, port, user, keyFile string
	// proxy, if set, is a command whose standard input and output are forwarded to the machine's sshd.
	proxy []string
}

func (d destination) address() string { return net.JoinHostPort(d.host, d.port) }

// resolve has OpenSSH parse the ssh_config file, so that it means exactly what it means to ssh. Flags
// override the file.
func resolve(ctx context.Context, login drivers.Login) (to destination, err error) {
	to = destination{host: login.Address, port: fmt.Sprint(cmp.Or(login.Port, drivers.SSHPort)), user: cmp.Or(login.User, "root")}
	if login.ConfigFile != "" {
		args := []string{"-G", "-F", login.ConfigFile}
		if login.Port != 0 {
			args = append(args, "-p", to.port)
		}
		if login.User != "" {
			args = append(args, "-l", login.User)
		}
		out, err := shell.Run(exec.CommandContext(ctx, "ssh", append(args, "--", login.Address)...))
		if err != nil {
			return to, fault.New(fault.BadInput, "cannot use --ssh-config: %w", err).Advise("Fix the file. Reading it needs OpenSSH's ssh on PATH.")
		}
		to = fromSettings(string(out), login)
	}
	if to.keyFile = cmp.Or(login.KeyFile, to.keyFile); to.keyFile == "" {
		return to, fault.New(fault.BadInput, "there is no key to log in to %s with", login.Address).Advise("Give --ssh-key FILE.")
	}
	return to, nil
}

// fromSettings reads what "ssh -G" printed.
func fromSettings(out string, login drivers.Login) destination {
	settings := map[string][]string{}
	for line := range strings.Lines(out) {
		name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		settings[name] = append(settings[name], value)
	}
	one := func(name string) string { return cmp.Or(settings[name]...) }
	to := destination{host: one("hostname"), port: one("port"), user: one("user")}
	home, _ := os.UserHomeDir() // Without a home directory, the keys in it are simply not found.
	tokens := strings.NewReplacer("%%", "%", "%h", to.host, "%p", to.port, "%r", to.user, "%n", login.Address, "%d", home)

	for _, path := range settings["identityfile"] {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = "%d/" + rest
		}
		path = filepath.FromSlash(tokens.Replace(path))
		if _, err := os.Stat(path); err == nil && to.keyFile == "" {
			to.keyFile = path
		}
	}
	if command := one("proxycommand"); command != "" {
		to.proxy = []string{"sh", "-c", "exec " + tokens.Replace(command)}
	} else if jumps := strings.Split(one("proxyjump"), ","); jumps[0] != "" {
		to.proxy = []string{"ssh", "-F", login.ConfigFile, "-o", "BatchMode=yes", "-W", "[" + to.host + "]:" + to.port}
		if len(jumps) > 1 {
			to.proxy = append(to.proxy, "-J", strings.Join(jumps[:len(jumps)-1], ","))
		}
		to.proxy = append(to.proxy, "ssh://"+jumps[len(jumps)-1])
	}
	return to
}
