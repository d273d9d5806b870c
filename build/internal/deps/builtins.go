package deps

import (
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/toolchain"
)

// UsingCUDA returns the set of targets that need a toolkit, for themselves or for a library that they link.
// The targets come after their dependencies.
func UsingCUDA(targets []*manifest.Target) map[*manifest.Target]bool {
	using := map[*manifest.Target]bool{}
	for _, target := range targets {
		inherits := slices.ContainsFunc(target.Deps, func(dep *manifest.Target) bool { return using[dep] && IsLibrary(dep) })
		if inherits || len(CUDALibraries(target)) > 0 || Compiles(target, toolchain.CUDA) {
			using[target] = true
		}
	}
	return using
}

const cudaPrefix = "cuda::"

// BuiltinNames returns every dependency that is no target.
func BuiltinNames() []string {
	names := toolchain.CUDALibraries()
	for i, name := range names {
		names[i] = cudaPrefix + name
	}
	return append(names, "pkg::", "openmp", "mpi", "threads", "qt::", manifest.PythonHeaders, "pybind11", "torch", "torch::cuda")
}

// Builtins returns the targets' built-in dependencies, each once.
func Builtins(targets ...*manifest.Target) []manifest.Builtin {
	var builtins []manifest.Builtin
	for _, target := range targets {
		for _, builtin := range target.Builtins {
			if !slices.ContainsFunc(builtins, func(b manifest.Builtin) bool { return b.Name == builtin.Name }) {
				builtins = append(builtins, builtin)
			}
		}
	}
	return builtins
}

// Compiled returns the built-in dependencies whose settings a target's sources get: its own, and the CUDA libraries
// of all that it links, since most of those share the toolkit's one folder of headers anyway.
func Compiled(target *manifest.Target) []manifest.Builtin {
	linked := Builtins(Linked(target)...)
	own := len(Builtins(target))
	return append(linked[:own], slices.DeleteFunc(linked[own:], func(b manifest.Builtin) bool { return !strings.HasPrefix(b.Name, cudaPrefix) })...)
}

// CUDALibraries returns the targets' cuda:: dependencies, each once and without that prefix.
func CUDALibraries(targets ...*manifest.Target) []manifest.Builtin {
	var libraries []manifest.Builtin
	for _, builtin := range Builtins(targets...) {
		if name, ok := strings.CutPrefix(builtin.Name, cudaPrefix); ok {
			libraries = append(libraries, manifest.Builtin{Name: name, At: builtin.At})
		}
	}
	return libraries
}

// Names returns the builtins' names.
func Names(builtins []manifest.Builtin) []string {
	names := make([]string, len(builtins))
	for i, builtin := range builtins {
		names[i] = builtin.Name
	}
	return names
}
