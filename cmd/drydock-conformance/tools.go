package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/suites/tool"
	"github.com/drydock/drydock/suites/tool/drydock"
)

// adapter is the one switch that picks a tool.
func adapter(name string) (func(*tool.Sandbox) tool.Tool, error) {
	if name != "drydock" {
		return nil, fault.New(fault.BadInput, "there is no adapter for the tool %q", name).Advise("Choose from: drydock.")
	}
	cache, err := userdirs.Cache()
	return func(sandbox *tool.Sandbox) tool.Tool {
		return drydock.Tool{Sandbox: sandbox, Program: sibling("drydock"), Cache: cache}
	}, err
}

// sibling prefers the program that was built or installed beside this one to the one on PATH.
func sibling(name string) string {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path
		}
	}
	return name
}
