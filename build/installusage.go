package build

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/packaging"
	"github.com/cudabuild/cudabuild/build/internal/placing"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

func (in *installation) packageOf() packaging.Project {
	project := packaging.Project{Name: in.project.manifest.Name, Version: in.project.manifest.Version, Windows: in.forWindows()}
	for _, target := range in.Targets {
		if deps.IsLibrary(target) {
			project.Libraries = append(project.Libraries, target.Name)
		}
	}
	return project
}

func (in *installation) addDescriptions(ctx context.Context) error {
	add := func(owner string, texts ...packaging.File) {
		for _, f := range texts {
			in.files = append(in.files, placing.File{Path: f.Path, Text: f.Text, Owner: owner})
		}
	}
	for _, target := range in.offered {
		project := in.packageOf()
		if in.usesCUDA[target] {
			project.Toolkit = filepath.ToSlash(in.tools.Toolkit.Root)
		}
		library := packaging.Library{Name: target.Name, File: in.belowPrefix(in.lowered[target].file), Shared: target.Kind == manifest.Shared}
		if imports := in.libraryOf(target); imports != in.lowered[target].file {
			library.Imports = in.belowPrefix(imports)
		}
		if err := cmp.Or(in.describeCompile(ctx, target, &library), in.describeLink(ctx, target, &library)); err != nil {
			return err
		}
		forCMake, err := project.CMakeTarget(library)
		if err != nil {
			return &Problem{Kind: KindManifest, Severity: SeverityError, At: target.At, Target: target.Name, Cause: err.Error(), Fix: "put that text into a header"}
		}
		add(target.Name, project.PkgConfig(library), forCMake)
	}
	if len(in.offered) > 0 {
		add("", in.packageOf().CMakePackage()...)
	}
	return nil
}

// reachedFrom returns a library and those that next leads to, in link order.
func reachedFrom(library *manifest.Target, next func(*manifest.Target) []*manifest.Target) []*manifest.Target {
	reached := map[*manifest.Target]bool{library: true}
	var parts []*manifest.Target
	for _, part := range deps.Linked(library) {
		if reached[part] {
			parts = append(parts, part)
			for _, dep := range next(part) {
				reached[dep] = true
			}
		}
	}
	return parts
}

// linkedByUsers leaves out what a shared library keeps to itself.
func linkedByUsers(library *manifest.Target) []*manifest.Target {
	return reachedFrom(library, func(part *manifest.Target) []*manifest.Target {
		if part.Kind == manifest.Shared {
			return part.Public.Deps
		}
		return part.Deps
	})
}

// describeCompile stacks the public settings, those of dependencies first.
func (in *installation) describeCompile(ctx context.Context, target *manifest.Target, l *packaging.Library) error {
	var s toolchain.Settings
	var builtins []manifest.Builtin
	for _, part := range slices.Backward(reachedFrom(target, func(t *manifest.Target) []*manifest.Target { return t.Public.Deps })) {
		public := part.Public.Settings
		s.Include, s.SystemInclude = append(s.Include, public.Include...), append(s.SystemInclude, public.SystemInclude...)
		s.Std, s.CStd, s.RDC = cmp.Or(public.Std, s.Std), cmp.Or(public.CStd, s.CStd), s.RDC || public.RDC
		s.CFlags, s.CXXFlags, s.CUDAFlags = append(s.CFlags, public.CFlags...), append(s.CXXFlags, public.CXXFlags...), append(s.CUDAFlags, public.CUDAFlags...)
		s.Defines, builtins = overriding(s.Defines, public.Defines), append(builtins, part.Public.Builtins...)
	}
	cuda := slices.DeleteFunc(deps.Compiled(target), func(b manifest.Builtin) bool { return !strings.HasPrefix(b.Name, "cuda::") })
	libraries, err := in.librariesOf(ctx, append(builtins, cuda...))
	if err != nil {
		return err
	}
	s.Include, s.SystemInclude = slices.DeleteFunc(s.Include, in.owns), slices.DeleteFunc(s.SystemInclude, in.owns)
	if s = s.With(libraries); in.usesCUDA[target] {
		s.SystemInclude = append(s.SystemInclude, in.tools.Toolkit.IncludeDirs()...)
	}
	// CMake refuses a folder that does not exist.
	if slices.ContainsFunc(in.files, func(f placing.File) bool { return strings.HasPrefix(f.Path, packaging.IncludeDir+"/") }) && hasPublicHeaders(target) {
		s.Include = append([]string{packaging.IncludeDir}, s.Include...)
	}
	l.Include, l.SystemInclude, l.Defines, l.Std, l.CStd = slashed(s.Include), slashed(s.SystemInclude), s.Defines, s.Std, s.CStd
	l.CFlags, l.CXXFlags, l.CUDAFlags, l.RDC = s.CFlags, s.CXXFlags, s.CUDAFlags, s.RDC
	l.OnlyC = deps.Compiles(target, toolchain.C) && !deps.Compiles(target, toolchain.CXX, toolchain.CUDA)
	in.noteProjectPaths(target, slices.Concat(l.SystemInclude, l.Defines, l.CFlags, l.CXXFlags, l.CUDAFlags), true)
	return nil
}

func hasPublicHeaders(target *manifest.Target) bool {
	return len(target.Public.Settings.Include)+len(target.Public.Settings.SystemInclude)+len(target.Public.Deps) > 0
}

func overriding(defines, later []string) []string {
	for _, define := range later {
		name, _, _ := strings.Cut(define, "=")
		defines = append(slices.DeleteFunc(defines, func(old string) bool { return strings.HasPrefix(old+"=", name+"=") }), define)
	}
	return defines
}

func slashed(paths []string) (distinct []string) {
	for _, file := range paths {
		distinct = lists.AppendNew(distinct, filepath.ToSlash(file))
	}
	return distinct
}

func flagsNeed(flags ...string) packaging.Need { return packaging.Need{Flags: flags} }

// describeLink gives the order of a link of our own: the project's libraries, those in libs, built-in ones, and runtimes.
func (in *installation) describeLink(ctx context.Context, target *manifest.Target, l *packaging.Library) error {
	parts := linkedByUsers(target)
	var builtins []manifest.Builtin
	var embedded []*manifest.Target // their code, and so their needs, become the user's
	for _, part := range parts {
		file := in.libraryOf(part)
		if part != target && file != "" {
			l.Needs = append(l.Needs, packaging.Need{File: in.belowPrefix(file)})
		}
		if twin, ok := in.twins[part]; ok {
			place := strings.TrimSuffix(in.belowPrefix(file), path.Ext(file)) + deviceLinkedExtension
			in.addFile(part, twin, place, false)
			l.Needs = append(l.Needs, packaging.Need{File: place})
		}
		if file != in.lowered[part].file { // a DLL's import library
			in.addFile(part, file, in.belowPrefix(file), false)
		}
		if part.Kind == manifest.Shared {
			builtins = append(builtins, part.Public.Builtins...)
		} else {
			builtins, embedded = append(builtins, part.Builtins...), append(embedded, part)
		}
	}
	in.describeLibs(target, parts, l)
	in.describeLinkFlags(target, embedded, l)
	libraries, err := in.librariesOf(ctx, deps.Builtins(&manifest.Target{Builtins: builtins}))
	copied := in.prebuiltDirs(parts)
	for _, library := range libraries {
		l.Needs = append(l.Needs, flagsNeed(library.LinkFlags...))
		for _, file := range slashed(library.Files) {
			if slices.Contains(copied, filepath.Dir(file)) {
				file = in.addLibrary(target, file)
			}
			l.Needs = append(l.Needs, packaging.Need{File: file})
		}
		l.Needs = append(l.Needs, flagsNeed(library.LastFlags...))
		l.LibDirs = append(l.LibDirs, slices.DeleteFunc(slices.Clone(library.RunPaths), func(dir string) bool { return slices.Contains(copied, dir) })...)
	}
	l.LibDirs = slashed(l.LibDirs)
	if in.usesCUDA[target] {
		l.Needs = append(l.Needs, in.cudaRuntime(embedded)...)
	}
	l.Needs = append(l.Needs, in.hostRuntime(embedded)...)
	return err
}

// describeLibs also installs the prebuilt libraries among them. Those of a shared library may be public, so they count too.
func (in *installation) describeLibs(target *manifest.Target, parts []*manifest.Target, l *packaging.Library) {
	var libs []string
	for _, part := range parts {
		libs = lists.AppendNew(libs, libsOf(part)...)
		l.LibDirs = append(l.LibDirs, slices.DeleteFunc(slices.Clone(part.LibDirs), in.owns)...)
	}
	if in.usesCUDA[target] && len(libs) > 0 {
		l.LibDirs = append(l.LibDirs, in.tools.Toolkit.LibDirs()...)
	}
	var needs []packaging.Need
	archives, dirs := 0, in.prebuiltDirs(parts)
	for _, lib := range libs {
		need := packaging.Need{File: lib}
		switch file, isPrebuilt := in.prebuilt(lib, dirs); {
		case isPrebuilt:
			need.File = in.addLibrary(target, file)
		case in.forWindows() && slices.Contains([]string{"m", "c", "dl", "rt", "pthread"}, lib):
			continue
		case !strings.Contains(lib, "/"):
			need = flagsNeed("-l" + lib)
		}
		if needs = append(needs, need); path.Ext(need.File) == ".a" {
			archives++
		}
	}
	if archives > 1 { // nothing tells in which order they need each other
		needs = slices.Concat([]packaging.Need{flagsNeed("-Wl,--start-group")}, needs, []packaging.Need{flagsNeed("-Wl,--end-group")})
	}
	l.Needs = append(l.Needs, needs...)
}

func (in *installation) describeLinkFlags(target *manifest.Target, embedded []*manifest.Target, l *packaging.Library) {
	for _, part := range embedded {
		for _, group := range part.LinkFlags {
			flags := slices.DeleteFunc(slices.Clone(group), func(flag string) bool { return strings.HasPrefix(flag, "-l") }) // they are among the libs
			if !slices.ContainsFunc(l.Needs, func(have packaging.Need) bool { return slices.Equal(have.Flags, flags) }) {
				l.Needs = append(l.Needs, flagsNeed(flags...))
				in.noteProjectPaths(target, flags, true)
			}
		}
	}
}

func (in *installation) cudaRuntime(embedded []*manifest.Target) (needs []packaging.Need) {
	add := func(name, extension string) {
		file := "lib" + name + extension
		if in.forWindows() {
			file = name + ".lib"
		}
		kit := in.tools.Toolkit
		if found, ok := findIn(append(kit.LibDirs(), filepath.Join(kit.Root, "lib64"), filepath.Join(kit.Root, "lib")), file); ok {
			needs = append(needs, packaging.Need{File: filepath.ToSlash(found)})
		} else {
			needs = append(needs, flagsNeed("-l"+name))
		}
	}
	if slices.ContainsFunc(embedded, func(part *manifest.Target) bool { return len(in.lowered[part].device.Objects) > 0 }) {
		add("cudadevrt", ".a")
	}
	switch in.project.manifest.CUDA.Runtime {
	case manifest.RuntimeShared:
		add("cudart", ".so")
	case manifest.RuntimeStatic:
		if add("cudart_static", ".a"); !in.forWindows() {
			needs = append(needs, flagsNeed("-ldl", "-lrt", "-lpthread"))
		}
	}
	return needs
}

// hostRuntime returns what objects need of the compiler that links them, even if that is a C compiler.
func (in *installation) hostRuntime(embedded []*manifest.Target) []packaging.Need {
	if in.forWindows() {
		return nil // objects name their runtimes themselves
	}
	var flags []string
	for _, part := range embedded {
		for _, source := range in.lowered[part].sources {
			for _, sanitizer := range source.Settings.Sanitize {
				flags = lists.AppendNew(flags, "-fsanitize="+sanitizer)
			}
			if source.Settings.LTO {
				flags = lists.AppendNew(flags, "-flto")
			}
			switch {
			case source.Language == toolchain.C:
			case slices.Contains(source.Settings.CXXFlags, "-stdlib=libc++"):
				flags = lists.AppendNew(flags, "-lc++", "-lm")
			default:
				flags = lists.AppendNew(flags, "-lstdc++", "-lm")
			}
		}
	}
	return []packaging.Need{flagsNeed(flags...)}
}
