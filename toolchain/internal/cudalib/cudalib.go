// Package cudalib is the catalogue of the libraries that a manifest names as cuda::NAME.
package cudalib

import (
	"maps"
	"slices"
)

// A Library says how to link one part of a CUDA toolkit, and which packages hold it.
// Callers must not change its slices.
type Library struct {
	Name   string   // as CMake's FindCUDAToolkit spells it, where that has a name
	Files  []string // link names in link order, "cublas" for libcublas.so; none if header-only
	Header string   // relative to an include folder; proves that the headers are installed
	Needs  []string // every other Name that must be linked too, indirect ones included
	Stub   bool     // linked from lib/stubs, which must never be in an rpath

	Static     bool   // its files are archives
	DeviceCode bool   // they hold relocatable device code, and link only after a device link
	Apart      string // what variables and pip call it, if NVIDIA releases it apart from the toolkit

	// Both are empty for what comes with the compiler.
	Conda  string // the conda-forge package
	Redist string // the component of NVIDIA's redistributable archives, if they have it

	CondaStatic string // the package of its archives, if Conda has only their headers
	SplitIn     int    // before this major version of CUDA, it came with the compiler
}

// Support is the library that static ones are linked with where there is one. Windows has none.
const Support = "culibos"

// Lookup returns the library that has this name or alias.
func Lookup(name string) (Library, bool) {
	if canonical, ok := aliases[name]; ok {
		name = canonical
	}
	at := slices.IndexFunc(catalogue(), func(l Library) bool { return l.Name == name })
	if at < 0 {
		return Library{}, false
	}
	return catalogue()[at], true
}

// Names returns all that Lookup accepts, sorted.
func Names() []string {
	names := slices.Collect(maps.Keys(aliases))
	for _, library := range catalogue() {
		names = append(names, library.Name)
	}
	slices.Sort(names)
	return names
}

// WithNeeds returns the libraries and all that they need, each once and before its own needs.
func WithNeeds(libraries []Library) []Library {
	var all []Library
	moveToEnd := func(library Library) {
		all = slices.DeleteFunc(all, func(l Library) bool { return l.Name == library.Name })
		all = append(all, library)
	}
	for _, library := range libraries {
		moveToEnd(library)
		for _, name := range library.Needs {
			if needed, ok := Lookup(name); ok {
				moveToEnd(needed)
			}
		}
	}
	return all
}
