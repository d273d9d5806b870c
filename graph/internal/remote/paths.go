package remote

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/graph/internal/store"
	"github.com/cudabuild/cudabuild/internal/files"
)

// SafeToExamine reports whether an absolute path from a record can be looked at without waiting, reading without end
// or calling another host. That is so for an ordinary file of a sane size, a folder, and nothing at all.
// The project's own network share is no other host.
func SafeToExamine(path, project string) bool {
	volume := filepath.VolumeName(path)
	if len(volume) > len("C:") && !strings.EqualFold(volume, filepath.VolumeName(project)) || isKernels(filepath.Clean(path)) {
		return false
	}
	info, err := os.Stat(path)
	if err != nil {
		return files.IsAbsent(err)
	}
	if !info.IsDir() && (!info.Mode().IsRegular() || info.Size() > store.MaxBlob) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && !isKernels(resolved)
}

// isKernels is true where files that look ordinary can block their reader.
func isKernels(path string) bool {
	return slices.ContainsFunc([]string{"/proc/", "/sys/"}, func(dir string) bool { return strings.HasPrefix(path, dir) })
}
