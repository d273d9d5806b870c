package build

import (
	"context"
	"slices"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

// withLibraries adds to a source's settings what the target's built-in dependencies need.
func (pl *plan) withLibraries(_ context.Context, target *manifest.Target, language toolchain.Language, settings toolchain.Settings) (toolchain.Settings, error) {
	if pl.usesCUDA[target] {
		libraries, err := pl.cudaLibraries(deps.Linked(target))
		if err != nil {
			return settings, err
		}
		toolkitDirs := pl.tools.Toolkit.IncludeDirs()
		dirs := slices.Clone(toolkitDirs)
		for _, library := range libraries {
			dirs = lists.AppendNew(dirs, library.Include...)
		}
		if language == toolchain.CUDA {
			dirs = dirs[len(toolkitDirs):] // nvcc adds those itself
		}
		settings.SystemInclude = slices.Concat(settings.SystemInclude, dirs)
	}
	return settings, nil
}

// cudaLibraries finds the cuda:: dependencies of some targets in the toolkit.
func (pl *plan) cudaLibraries(targets []*manifest.Target) ([]toolchain.Library, error) {
	var libraries []toolchain.Library
	for _, wanted := range deps.CUDALibraries(targets...) {
		library, ok := pl.libraries[wanted.Name]
		if !ok {
			var err error
			if library, err = pl.tools.Toolkit.Library(wanted.Name); err != nil {
				return nil, placed(err, wanted.At)
			}
			pl.libraries[wanted.Name] = library
		}
		libraries = append(libraries, library)
	}
	return libraries, nil
}
