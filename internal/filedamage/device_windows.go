package filedamage

import "io/fs"

// sameDevice is always true, since nothing can be mounted on a file.
func sameDevice(_, _ fs.FileInfo) bool { return true }
