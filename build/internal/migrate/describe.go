package migrate

import (
	"path"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/internal/files"
)

const plainFolders = "src source sources lib app apps bin cmd main cuda cpp csrc"

// meaningfulFolder returns the name of the nearest folder that says what it holds.
func (a *arrangement) meaningfulFolder(dir string) string {
	for dir != a.root && among(strings.ToLower(path.Base(dir)), plainFolders) {
		dir = path.Dir(dir)
	}
	return path.Base(dir)
}

func (a *arrangement) libraryName(home string) string {
	name := a.meaningfulFolder(home)
	if slices.ContainsFunc(a.project.Targets, func(t *draft.Target) bool { return strings.EqualFold(t.Name, name) }) {
		return name + "-core"
	}
	return name
}

func (a *arrangement) nameOf(program *part) string {
	name, folder := files.Stem(program.path), a.meaningfulFolder(path.Dir(program.path))
	switch {
	case program.module != "" && program.module != "TORCH_EXTENSION_NAME":
		return program.module
	case program.module != "":
		return strings.NewReplacer("-", "_", " ", "_", ".", "_").Replace(folder)
	case among(strings.ToLower(name), "main kernel"):
		return folder
	case slices.ContainsFunc(a.programs, func(other *part) bool {
		return files.Stem(other.path) == name && path.Dir(other.path) != path.Dir(program.path)
	}) && folder != name:
		return folder + "-" + name
	}
	return name
}

// describe fills in a target's dependencies and variants.
func (a *arrangement) describe(t *draft.Target) {
	members := a.members[t]
	for _, member := range members {
		for _, p := range member.needs {
			if p.library != nil && p.library != t && !slices.Contains(t.Deps, p.library) {
				t.Deps = append(t.Deps, p.library)
			}
		}
	}
	systems := []draft.System{draft.Linux}
	if slices.ContainsFunc(a.parts, func(p *part) bool { return p.only != "" }) {
		systems = append(systems, draft.Windows)
	}
	for _, system := range systems {
		if members[0].kind != "" && members[0].only != "" && members[0].only != system {
			continue
		}
		v := &draft.Variant{System: system, Configuration: release}
		for _, p := range members {
			if p.only == "" || p.only == system {
				v.Files = append(v.Files, draft.File{Path: draft.Value{Text: p.path, At: p.place(0)}, Role: draft.Compiled})
			}
		}
		if first := members[0]; first.kind == draft.Test && first.isGoogleTest() && !first.hasMain() {
			v.Host.Deps = []draft.Value{{Text: "pkg::gtest_main"}}
		}
		a.addQtResources(v, members)
		t.Variants = append(t.Variants, v)
	}
}

// addQtResources gives a program that uses Qt the .qrc files of its folder.
func (a *arrangement) addQtResources(v *draft.Variant, members []*part) {
	if members[0].kind == "" || !members[0].reach.includesAny("Q") {
		return
	}
	for _, file := range a.listing {
		if path.Ext(file) == ".qrc" && slices.Contains(a.below[a.home(file)], members[0]) {
			v.Files = append(v.Files, draft.File{Path: draft.Value{Text: file, At: problem.Place{File: file}}})
		}
	}
}
