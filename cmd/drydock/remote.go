package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/spec"
)

const addressFlag = "ssh-ip-address"

// remoteFlags adds the flags of the ssh driver. The result puts them into a change.
func remoteFlags(cmd *cobra.Command) func(*spec.Change) error {
	flags := cmd.Flags()
	addresses := flags.StringSlice(addressFlag, nil, "for the ssh driver, a machine for each node, as `[USER@]HOST[:PORT]`; the first is the control plane")
	user := flags.String("ssh-user", "", "the user to log in as: root, or one with sudo (default root)")
	port := flags.Int("ssh-port", 0, "the machines' SSH port (default 22)")
	key := flags.String("ssh-key", "", "the private key's `file`")
	config := flags.String("ssh-config", "", "an ssh_config `file` for aliases and jump hosts; no other is read")
	return func(change *spec.Change) error {
		change.SSHAddresses, change.SSHUser, change.SSHPort = *addresses, given(flags, "ssh-user", user), given(flags, "ssh-port", port)
		change.SSHKey, change.SSHConfig = given(flags, "ssh-key", key), given(flags, "ssh-config", config)
		return errors.Join(locate("--ssh-key", key), locate("--ssh-config", config))
	}
}

// locate makes a file's path absolute, since it is stored. An empty one stays, and clears the setting.
func locate(flag string, path *string) (err error) {
	if *path == "" {
		return nil
	}
	// A shell does not expand this after an equals sign.
	if rest, ok := strings.CutPrefix(*path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		*path = filepath.Join(home, rest)
	}
	if _, err := os.Stat(*path); err != nil {
		return fault.New(fault.BadInput, "%s: %w", flag, err).Advise("Give a file that exists.")
	}
	*path, err = filepath.Abs(*path)
	return err
}
