// Package transfer copies files and directories between the host and nodes, as tar streams.
package transfer

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	_ "embed" // For the scripts.
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/shell"
)

//go:embed pack.sh
var packScript string

//go:embed unpack.sh
var unpackScript string

// End is the source or the target of a copy: a path on the host or on a node.
type End interface {
	// pack writes the file or directory as a tar stream. Copy replaces the first component of each entry's name.
	pack(ctx context.Context, out io.Writer) error
	// destination returns the directory and the name for a copy of a source whose base name is base.
	destination(ctx context.Context, base string) (dir, name string, err error)
	unpack(ctx context.Context, dir string, in io.Reader) error
	base() string
}

// Copy works like "cp -r": into the target if that is a directory, and otherwise under its name.
// A source that has no name of its own, such as "dir/.", stands for its contents.
func Copy(ctx context.Context, source, target End) error {
	base := source.base()
	if slices.Contains([]string{"..", "/", `\`}, base) {
		base = "."
	}
	dir, name, err := target.destination(ctx, base)
	if err != nil {
		return err
	}
	packed, packing := io.Pipe()
	renamed, renaming := io.Pipe()
	go func() { packing.CloseWithError(source.pack(ctx, packing)) }()
	sourceErr := make(chan error, 1)
	go func() {
		err := rename(packed, renaming, name)
		sourceErr <- err
		renaming.CloseWithError(err)
	}()
	err = target.unpack(ctx, dir, renamed)
	// tar may stop reading at the end-of-archive marker, so the stream is drained to let the source finish.
	if err == nil {
		_, _ = io.Copy(io.Discard, renamed)
	}
	_, _ = renamed.Close(), packed.Close()
	if first := <-sourceErr; first != nil && !errors.Is(first, io.ErrClosedPipe) {
		return first
	}
	return err
}

func rename(in io.Reader, out io.Writer, name string) error {
	from, to := tar.NewReader(in), tar.NewWriter(out)
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			// An error from the source arrives after its last entry. The archive is ended even then, so that the target keeps the
			// entries that did arrive.
			_, err = io.Copy(io.Discard, in)
			closeErr := to.Close()
			return cmp.Or(err, closeErr)
		} else if err != nil {
			return err
		}
		_, rest, _ := strings.Cut(header.Name, "/")
		if rest != "" && !filepath.IsLocal(rest) {
			return fmt.Errorf("%q leads out of the directory", header.Name)
		}
		if err := to.WriteHeader(&tar.Header{
			Typeflag: header.Typeflag, Name: path.Join(name, rest), Linkname: header.Linkname, Size: header.Size, Mode: header.Mode & 0o777, ModTime: header.ModTime,
		}); err != nil {
			return err
		}
		if _, err := io.Copy(to, from); err != nil {
			return err
		}
	}
}

// Node is an absolute path on a node.
type Node struct {
	Shell drivers.Shell
	Path  string
}

func (n Node) base() string { return path.Base(n.Path) }

func (n Node) pack(ctx context.Context, out io.Writer) error {
	var stderr bytes.Buffer
	if err := n.Shell.Attach(ctx, drivers.Session{Line: shell.Join("sh", "-ec", packScript, "pack", n.Path), Stdout: out, Stderr: &stderr}); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("read %s on %s: %w: %s", n.Path, n.Shell.Name, err, strings.TrimSpace(stderr.String())))
	}
	return nil
}

func (n Node) destination(ctx context.Context, base string) (dir, name string, err error) {
	out, err := n.Shell.Run(ctx, "sh", "-c", `[ ! -d "$0" ] || echo directory`, n.Path)
	if out != "" || strings.HasSuffix(n.Path, "/") {
		return n.Path, base, err
	}
	return path.Dir(n.Path), n.base(), err
}

func (n Node) unpack(ctx context.Context, dir string, in io.Reader) error {
	_, err := n.Shell.Feed(ctx, in, "sh", "-ec", unpackScript, "unpack", dir)
	return err
}
