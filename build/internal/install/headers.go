package install

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/install/packaging"
	"github.com/cudabuild/cudabuild/build/internal/layout"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/internal/files"
)

func (in *Installation) addHeaders(target *manifest.Target) error {
	public := target.Public.Settings
	for _, dir := range slices.Concat(public.Include, public.SystemInclude) {
		if !in.owns(dir) {
			continue
		}
		if err := in.addHeadersOf(target, in.Project.Abs(dir), packaging.IncludeDir, nil); err != nil && !files.IsAbsent(err) {
			return err
		}
	}
	for _, dep := range target.Public.Deps {
		for _, header := range in.Lowered[dep].Headers {
			name, below := strings.CutPrefix(header, in.GeneratedDirOf(dep.Name)+"/")
			if !below {
				name = path.Base(header)
			}
			in.addFile(target, header, path.Join(packaging.IncludeDir, name), false)
		}
	}
	return nil
}

// addHeadersOf follows links, but not back into one of the folders above.
func (in *Installation) addHeadersOf(owner *manifest.Target, dir, destination string, above []fs.FileInfo) error {
	self, err := os.Stat(dir)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(self, other) }) {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, place := filepath.Join(dir, entry.Name()), path.Join(destination, entry.Name())
		switch info, err := os.Stat(file); {
		case strings.HasPrefix(entry.Name(), ".") || files.IsAbsent(err):
		case err != nil:
			return err
		case info.IsDir() && !in.holdsOutputs(file):
			if err := in.addHeadersOf(owner, file, place, append(above, self)); err != nil {
				return err
			}
		case info.Mode().IsRegular() && isHeader(file):
			in.addFile(owner, file, place, false)
		}
	}
	return nil
}

// holdsOutputs reports whether a folder is a build's, an installation's or a Python environment.
func (in *Installation) holdsOutputs(dir string) bool {
	_, besideManifest := findIn([]string{filepath.Dir(dir)}, manifest.FileName)
	_, marked := findIn([]string{dir}, "CMakeCache.txt", "pyvenv.cfg", in.packageOf().CMakePackage()[0].Path)
	return marked || besideManifest && filepath.Base(dir) == layout.OutDir || layout.SameFile(dir, filepath.Join(in.options.Root, packaging.IncludeDir))
}

// isHeader also takes a file such as Eigen/Dense, which has no extension, by its directives.
func isHeader(file string) bool {
	if filepath.Ext(file) != "" {
		return manifest.IsHeader(file)
	}
	text, _ := os.ReadFile(file)
	return !bytes.Contains(text, []byte{0}) && slices.ContainsFunc([]string{"#include", "#ifndef", "#pragma once"}, func(directive string) bool {
		return bytes.HasPrefix(text, []byte(directive)) || bytes.Contains(text, []byte("\n"+directive))
	})
}
