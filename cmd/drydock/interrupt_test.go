//go:build linux

package main

import (
	"context"
	_ "embed" // For the fake docker.
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

//go:embed testdata/hanging-docker.sh
var hangingDocker string

// The fake docker stands for any child process that the interruption kills.
func TestAnInterruptedCommandSaysSo(t *testing.T) {
	dir := sandbox(t)
	started := filepath.Join(dir, "started")
	must(t, os.MkdirAll(filepath.Join(dir, "DRYDOCK_HOME/clusters/drydock/machines/docker/nodes/drydock"), 0o700))
	must(t, syscall.Mkfifo(started, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+hangingDocker), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(started)
		interrupt()
	}()
	var stderr strings.Builder
	code := run(ctx, []string{"delete"}, streams{out: io.Discard, err: &stderr})
	if text := stderr.String(); code != 1 || !strings.Contains(text, "(INTERRUPTED): the command was interrupted") || strings.Contains(text, "killed") {
		t.Errorf("exit %d:\n%s", code, text)
	}
}
