package layout

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Absolute makes a relative path start at dir.
func Absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// IsBelow reports whether a file is dir, or lies in it.
func IsBelow(dir, file string) bool {
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// IsSharedObject goes by the name, which may have a version after .so.
func IsSharedObject(file string) bool { return strings.Contains(path.Base(file)+".", ".so.") }
