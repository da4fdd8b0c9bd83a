package atomicfile

import (
	"errors"
	"io"
	"os"
)

// Copy makes a private copy that is on the disk when it returns. It is meant for MakeOnce.
func Copy(source, dest string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(dest, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if _, err := io.Copy(out, in); err != nil {
		return errors.Join(err, out.Close())
	}
	return errors.Join(out.Sync(), out.Close())
}

// LinkOrCopy copies only from another file system.
func LinkOrCopy(source, dest string) error {
	if os.Link(source, dest) == nil {
		return nil
	}
	return Copy(source, dest)
}
