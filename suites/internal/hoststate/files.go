package hoststate

import (
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// File is what shows that a file was written.
type File struct {
	Size     int64
	Modified time.Time
}

// Files returns the regular files below dir, by path. It leaves out logs, locks and caches, which a tool may keep.
func Files(dir string) map[string]File {
	kept := regexp.MustCompile(`(?i)\.(log|lock)$|^(\.?caches?|logs|.*locks)$`)
	files := map[string]File{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // A tool need not make the directory.
		case kept.MatchString(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !kept.MatchString(entry.Name()) && entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				files[path] = File{info.Size(), info.ModTime()}
			}
		}
		return nil
	})
	return files
}

// Added returns the paths that are new in after, and those of large files that were written again, as a disk is.
func Added(before, after map[string]File) (paths []string) {
	const large = 1 << 20
	for _, path := range slices.Sorted(maps.Keys(after)) {
		if old, existed := before[path]; !existed || (after[path].Size > large && !after[path].Modified.Equal(old.Modified)) {
			paths = append(paths, path)
		}
	}
	return paths
}
