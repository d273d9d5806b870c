package toolchain

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The compiler and the loader search these already, and naming them would change their rank.
var (
	systemIncludeDirs = []string{"/usr/include", "/usr/include/x86_64-linux-gnu", "/usr/include/aarch64-linux-gnu"}
	systemLibDirs     = []string{"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}
)

func isSystemLibDir(dir string) bool {
	dir = filepath.ToSlash(filepath.Clean(dir))
	return slices.Contains(systemLibDirs, dir) || slices.Contains(systemLibDirs, "/usr"+dir)
}

// findFile returns the path of name in the first absolute folder that has it.
func findFile(dirs []string, name string) (string, bool) {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(dir) {
			return path, true
		}
	}
	return "", false
}

// inFolders returns the path of each name in each folder.
func inFolders(dirs []string, names ...string) (paths []string) {
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// foldersIn returns the entries of a search path, as absolute paths.
func foldersIn(list string) (dirs []string) {
	for _, dir := range filepath.SplitList(list) {
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" {
			dirs = append(dirs, absolute)
		}
	}
	return dirs
}

// matching returns the paths under the folders that a pattern matches. The folders' own names are no patterns.
func matching(dirs []string, pattern string) (paths []string) {
	for _, dir := range dirs {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		paths = append(paths, inFolders([]string{dir}, names...)...)
	}
	return paths
}

// existing deletes the paths that lead nowhere.
func existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// operand keeps a relative path from being read as an option, a response file or a place under the sysroot.
func operand(path string) string {
	if path != "" && strings.ContainsRune("-@=$", rune(path[0])) {
		return "./" + path
	}
	return path
}

func (t *Toolchain) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return t.finder.options.Dir + string(filepath.Separator) + path
}

// realPath follows symbolic links, once for each folder. A path that leads nowhere stays as it is.
func (t *Toolchain) realPath(file string) string {
	follow := func(file string) string {
		target, _ := filepath.EvalSymlinks(file)
		return cmp.Or(target, file)
	}
	if _, err := os.Readlink(file); err == nil {
		return follow(file)
	}
	dir, name := filepath.Split(file)
	if t.realDirs[dir] == "" {
		t.realDirs[dir] = follow(dir)
	}
	return filepath.Join(t.realDirs[dir], name)
}
