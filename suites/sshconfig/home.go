package sshconfig

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

// home is a made-up user's home directory, which the tool is run from.
type home struct {
	f *framework.Framework
	// sshDir is ~/.ssh. realSSH is OpenSSH's client, and userSSH is a wrapper that makes it read the config in sshDir.
	sshDir, realSSH, userSSH string
}

func newHome(f *framework.Framework) home {
	dir := sandboxes.Home(f.Sandbox)
	bin := filepath.Join(dir, "bin")
	h := home{f: f, sshDir: filepath.Join(dir, ".ssh"), userSSH: filepath.Join(bin, "ssh")}
	framework.Arrange(errors.Join(os.MkdirAll(h.sshDir, 0o700), os.MkdirAll(bin, 0o700)))

	// OpenSSH finds its config through the passwd file and ignores $HOME, so
	// wrappers on PATH point it there. A caller's own -F still wins.
	for _, name := range []string{"ssh", "scp", "sftp"} {
		binary, err := exec.LookPath(name)
		framework.Arrange(err)
		script := "#!/bin/sh\nexec " + shell.Join(binary, "-F", h.path("config")) + " \"$@\"\n"
		framework.Arrange(os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700))
		if name == "ssh" {
			h.realSSH = binary
		}
	}
	f.Sandbox.Env = append(f.Sandbox.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return h
}

func (h home) path(name string) string { return filepath.Join(h.sshDir, name) }

func (h home) write(name, content string) {
	framework.Arrange(os.WriteFile(h.path(name), []byte(content), 0o600))
}

// files describes everything in ~/.ssh, so that any write shows.
func (h home) files() map[string]string {
	entries, err := os.ReadDir(h.sshDir)
	framework.Arrange(err)
	files := map[string]string{}
	for _, entry := range entries {
		info, err := entry.Info()
		framework.Arrange(err)
		var content []byte
		if info.Mode().Type() != fs.ModeSocket {
			content, err = os.ReadFile(h.path(entry.Name()))
			framework.Arrange(err)
		}
		files[entry.Name()] = fmt.Sprintf("%v %v %x", info.Mode(), info.ModTime(), sha256.Sum256(content))
	}
	return files
}

// plainSSH logs in with OpenSSH, as a careless tool would.
func (h home) plainSSH(ctx context.Context, binary string, node tool.Node, options ...string) error {
	host, port, err := net.SplitHostPort(node.SSHAddress)
	framework.Must(err)
	ctx, cancel := context.WithTimeout(ctx, h.f.Timeouts.Request)
	defer cancel()
	_, err = h.f.Sandbox.Run(ctx, nil, binary,
		append(options, "-o", "BatchMode=yes", "-i", node.SSHKey, "-p", port, "-l", node.SSHUser, host, "true")...)
	return err
}

// expectCleanSSHWorks checks that ssh works without the user's settings, so that they alone explain a failure in expectBroken.
func (h home) expectCleanSSHWorks(ctx context.Context, node tool.Node) {
	framework.Arrange(h.plainSSH(ctx, h.realSSH, node, "-F", os.DevNull, "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none",
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile="+os.DevNull))
}

// expectBroken checks that the user's settings do break plain ssh. Otherwise the spec has shown nothing about the tool.
func (h home) expectBroken(ctx context.Context, node tool.Node, says string, options ...string) {
	if err := h.plainSSH(ctx, h.userSSH, node, options...); err == nil || !strings.Contains(err.Error(), says) {
		framework.Arrange(errors.Join(fmt.Errorf("plain ssh was to fail with %q", says), err))
	}
}
