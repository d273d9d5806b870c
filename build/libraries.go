package build

import (
	"context"
	"slices"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

// library finds a built-in dependency, once for each plan.
func (pl *plan) library(ctx context.Context, wanted manifest.Builtin) (toolchain.Library, error) {
	library, ok := pl.libraries[wanted.Name]
	if !ok {
		var err error
		if library, err = pl.tools.Library(ctx, wanted.Name); err != nil {
			return library, placed(err, wanted.At)
		}
		pl.libraries[wanted.Name] = library
	}
	return library, nil
}

func (pl *plan) librariesOf(ctx context.Context, builtins []manifest.Builtin) ([]toolchain.Library, error) {
	libraries := make([]toolchain.Library, len(builtins))
	for i, wanted := range builtins {
		var err error
		if libraries[i], err = pl.library(ctx, wanted); err != nil {
			return nil, err
		}
	}
	return libraries, nil
}

// libraryFolders returns where Windows should seek the DLLs of the targets' built-in dependencies.
func libraryFolders(tools *toolchain.Toolchain, targets []*manifest.Target) (dirs []string) {
	if tools.System() != "windows" {
		return nil
	}
	for _, builtin := range deps.Builtins(targets...) {
		library, _ := tools.Library(context.Background(), builtin.Name) // the build says why one is missing
		dirs = append(dirs, library.LaunchDirs()...)
	}
	return dirs
}

// withLibraries adds to a source's settings what the target's built-in dependencies need.
func (pl *plan) withLibraries(ctx context.Context, target *manifest.Target, language toolchain.Language, settings toolchain.Settings) (toolchain.Settings, error) {
	libraries, err := pl.librariesOf(ctx, deps.Compiled(target))
	if err != nil {
		return settings, err
	}
	settings = settings.WithLibraries(libraries)
	if !pl.usesCUDA[target] {
		return settings, nil
	}
	toolkitDirs := pl.tools.Toolkit().IncludeDirs()
	if language == toolchain.CUDA { // nvcc adds them itself
		settings.SystemInclude = slices.DeleteFunc(settings.SystemInclude, func(dir string) bool { return slices.Contains(toolkitDirs, dir) })
	} else {
		settings.SystemInclude = lists.AppendNew(settings.SystemInclude, toolkitDirs...)
	}
	return settings, nil
}
