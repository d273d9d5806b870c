package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Library is what it takes to use something that the project does not build.
type Library struct {
	Version   string   // if it is known
	Include   []string // folders that the compilers do not search by themselves
	Defines   []string
	HostFlags []string // for C, C++ and the host side of CUDA
	CUDAFlags []string
	Std       string   // the oldest C++ standard that its headers take, such as "c++17"
	PIC       bool     // its users must be position-independent
	LinkFlags []string // come after the project's own libraries, and just before Files
	Files     []string // in link order, with the libraries that it needs
	RunPaths  []string // folders that the loader does not search by itself

	LastFlags       []string // for the link, after Files
	InheritRunPaths bool     // as in Link
	LibDirs         []string // more folders, besides those of Files, in or beside which its DLLs are
	DeviceFiles     []string // the archives that a device link should take
	NeedsDeviceLink bool     // also where the project has no relocatable device code
}

// Library finds a dependency that is no target, by its name in a manifest.
func (t *Toolchain) Library(ctx context.Context, name string) (Library, error) {
	switch family, member, _ := strings.Cut(name, "::"); family {
	case "qt":
		return t.qtModule(ctx, member)
	case "python", "pybind11", "torch":
		return t.pythonLibrary(ctx, name)
	case "pkg":
		return t.packageLibrary(ctx, member)
	case "openmp":
		return t.openMPLibrary()
	case "mpi":
		return t.mpiLibrary(ctx)
	case "threads":
		return t.threadsLibrary(), nil
	case "cuda":
		if err := t.checkToolkit(); err != nil {
			return Library{}, err
		}
		return t.Toolkit.Library(member)
	}
	return Library{}, &Error{Cause: fmt.Sprintf("there is no built-in dependency %q", name)}
}

// The compiler and the loader search these already, and naming them would change their rank.
var (
	systemIncludeDirs = []string{"/usr/include", "/usr/include/x86_64-linux-gnu", "/usr/include/aarch64-linux-gnu"}
	systemLibDirs     = []string{"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}
)

func without(dirs, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return slices.Contains(unwanted, dir) })
}

// IncludeDirs returns the folders that C and C++ files need to use the toolkit's headers.
func (k *Toolkit) IncludeDirs() []string {
	return without(slices.Concat(k.facts.Include, k.facts.SystemInclude), systemIncludeDirs)
}

// LibDirs returns the folders of the toolkit's libraries, and last those of the driver's stand-ins.
func (k *Toolkit) LibDirs() []string {
	libs := k.runtimeDirs()
	return append(libs, without(k.facts.LibDirs, libs)...)
}

func (k *Toolkit) runtimeDirs() []string {
	return slices.DeleteFunc(slices.Clone(k.facts.LibDirs), func(dir string) bool { return filepath.Base(dir) == "stubs" })
}

// sideDirs returns the subfolders of the places where some layouts keep further libraries: conda's own root, CUPTI's
// folder, and the HPC SDK's folders for mathematics and communication.
func (k *Toolkit) sideDirs(subfolders ...string) []string {
	release := fmt.Sprintf("%d.%d", k.Version.Major, k.Version.Minor)
	var dirs []string
	for _, place := range []string{".", "extras/CUPTI", "../../math_libs/" + release, "../../math_libs", "../../comm_libs/" + release + "/nccl"} {
		for _, subfolder := range subfolders {
			dirs = append(dirs, filepath.Join(k.Root, place, subfolder))
		}
	}
	return dirs
}

// runtimeFile returns the path of one of the runtime's own libraries.
func (k *Toolkit) runtimeFile(name string) (string, error) {
	dirs := slices.Concat(k.runtimeDirs(), k.sideDirs("lib64", "lib"))
	path, ok := findFile(dirs, name)
	if !ok {
		return "", &Error{
			Cause: fmt.Sprintf("CUDA %s in %s is incomplete: %s is not in %s", k.Version, k.Root, name, dirs[0]),
			Fix:   "install the CUDA runtime's development files (on conda-forge, cuda-cudart-dev and cuda-cudart-static)",
		}
	}
	return path, nil
}
