package atomicfile

import (
	"errors"
	"io"
	"os"
)

// Copy copies a file with mode 0600, and flushes it to disk. It is not atomic, so call it within MakeOnce.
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

// LinkOrCopy makes a hard link, or a copy if that fails, as it does across file systems.
func LinkOrCopy(source, dest string) error {
	if os.Link(source, dest) == nil {
		return nil
	}
	return Copy(source, dest)
}
