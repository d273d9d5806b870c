package build

import (
	"fmt"
	"path"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

// These are relative to the project's folder.
const (
	outDir          = "out"
	lockFile        = "out/.lock"
	homelessCache   = "out/.cache" // for a user without a home folder
	ignoreFile      = "out/.gitignore"
	nvccMarker      = "out/.nvcc-commands" // the compile database holds nvcc's own commands
	compileDatabase = "compile_commands.json"
)

// These are relative to a profile's folder.
const (
	stateFile    = ".state"
	objectDir    = "obj"
	generatedDir = "generated"
	stubDir      = "editor-stubs"
)

// A layout names the files of one profile.
type layout struct {
	profile string
	tools   *toolchain.Toolchain
	// pythonModule returns a module's file under the profile's folder, or "" if there is no interpreter to ask.
	pythonModule func(name string) string
}

var products = map[manifest.Kind]toolchain.Product{
	manifest.Executable: toolchain.Program,
	manifest.Test:       toolchain.Program,
	manifest.Static:     toolchain.StaticLibrary,
	manifest.Shared:     toolchain.SharedLibrary,
	manifest.Python:     toolchain.Module,
	manifest.Module:     toolchain.Module,
}

// fileOf returns the file that a target makes, or "".
func (l layout) fileOf(kind manifest.Kind, name string) string {
	var file string
	switch product, ok := products[kind]; {
	case kind == manifest.Python && l.pythonModule != nil:
		file = l.pythonModule(name)
	case ok && kind != manifest.Python:
		file = l.tools.FileName(product, name)
	}
	if file == "" {
		return ""
	}
	return outDir + "/" + l.profile + "/" + file
}

// outputOf is manifest.Context.Output.
func (l layout) outputOf(kind manifest.Kind, name string) string {
	switch kind {
	case manifest.Generator:
		return l.generatedDirOf(name)
	case manifest.Image:
		return outDir + "/" + l.profile + "/device/" + name
	}
	return l.fileOf(kind, name)
}

// libraryOf returns the file that stands for a target in the links of others: a DLL's import library, or else its file.
func (l layout) libraryOf(target *manifest.Target) string {
	if target.Kind == manifest.Shared {
		return outDir + "/" + l.profile + "/" + l.tools.FileName(toolchain.ImportLibrary, target.Name)
	}
	return l.fileOf(target.Kind, target.Name)
}

// workFile returns the path of something that only the build itself needs.
func (l layout) workFile(name string) string { return outDir + "/" + plainName(l.profile) + "/" + name }

func (l layout) objectDirOf(target *manifest.Target) string {
	return l.workFile(objectDir + "/" + plainName(target.Name) + "/")
}

// generatedDirOf is the folder for the files that a generate step, or a target's own steps, write for compilers.
func (l layout) generatedDirOf(name string) string {
	return l.workFile(generatedDir + "/" + plainName(name))
}

// deviceLinkOf has a name that no source's object can have.
func (l layout) deviceLinkOf(target *manifest.Target) string {
	return l.objectDirOf(target) + l.tools.FileName(toolchain.Object, "device+link")
}

func (l layout) exportsOf(target *manifest.Target) string {
	return l.objectDirOf(target) + "all+exports.def"
}

// objectsOf returns an object for each source. Their base names differ, since an archive keeps nothing else.
func (l layout) objectsOf(target *manifest.Target, sources []manifest.Source) []string {
	uses := make(map[string]int, len(sources))
	for _, source := range sources {
		uses[strings.ToLower(path.Base(source.Path))]++
	}
	dir := l.objectDirOf(target)
	objects := make([]string, len(sources))
	for i, source := range sources {
		name := path.Base(source.Path)
		if uses[strings.ToLower(name)] > 1 || !isPlain(name) {
			name = distinctName(name, source.Path)
		}
		if objects[i] = dir + l.tools.FileName(toolchain.Object, name); target.Image != nil {
			objects[i] += target.Image.Format.Extension()
		}
	}
	return objects
}

// longestName leaves room for the suffixes of nvcc's temporary files.
const longestName = 150

// isPlain reports whether every tool takes the name as it is, and it cannot be another object's temporary file.
func isPlain(name string) bool {
	return len(name) <= longestName && !strings.ContainsFunc(name, isSpecial) && !strings.Contains(name+".", ".o.") && !strings.Contains(name+".", ".obj.")
}

func isSpecial(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-' && r != '.'
}

func plainName(name string) string {
	if isPlain(name) {
		return name
	}
	return distinctName(name, name)
}

// distinctName returns a plain name that resembles name and stands for identity alone.
func distinctName(name, identity string) string {
	extension := path.Ext(name)
	if !isPlain(extension) {
		extension = ""
	}
	stem := strings.Map(func(r rune) rune {
		if isSpecial(r) || r == '.' {
			return '_'
		}
		return r
	}, strings.TrimSuffix(name, extension))
	digest := graph.Hash([]string{identity})
	return fmt.Sprintf("%.40s-%x%s", stem, digest[:6], extension)
}
