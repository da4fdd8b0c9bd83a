//go:build unix

package filedamage

import (
	"io/fs"
	"syscall"
)

// sameDevice is false for a file that has something mounted on it.
func sameDevice(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}
