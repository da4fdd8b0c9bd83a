package atomicfile

import (
	"bytes"
	"io/fs"

	"github.com/natefinch/atomic"
)

// write leaves access to the directory's ACL, as Windows has no modes.
func write(path string, content []byte, _ fs.FileMode) error {
	return atomic.WriteFile(path, bytes.NewReader(content))
}

func writeLike(path string, content []byte, like fs.FileInfo) error {
	return write(path, content, like.Mode())
}
