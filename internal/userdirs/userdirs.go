// Package userdirs finds the directories for state and for built files.
package userdirs

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/drydock/drydock/internal/fault"
)

// Home returns DRYDOCK_HOME, or else a directory in the system's usual place for application data.
func Home() (string, error) { return find("DRYDOCK_HOME", dataDir) }

// Cache returns DRYDOCK_CACHE, or else a directory in the system's usual place for caches.
func Cache() (string, error) { return find("DRYDOCK_CACHE", os.UserCacheDir) }

func find(variable string, usual func() (string, error)) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := usual()
	if err != nil {
		return "", fault.New(fault.HostUnsuitable, "%w", err).Advise("Set %s.", variable)
	}
	return filepath.Join(dir, "drydock"), nil
}

// dataDir avoids ~/.config on Linux, which people sync and back up: disks are large.
func dataDir() (string, error) {
	if runtime.GOOS != "linux" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
