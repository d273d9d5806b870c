package build

import (
	"cmp"
	"os"

	"github.com/cudabuild/cudabuild/build/internal/migrate"
	"github.com/cudabuild/cudabuild/internal/files"
)

// InitOptions say where Init works.
type InitOptions struct {
	Dir    string // the current folder if empty; it need not exist
	Force  bool   // replace a manifest that is there
	DryRun bool   // write nothing
}

// Init writes a manifest that builds the sources in a folder. Where there are none, it writes a starter project.
func Init(o InitOptions) (*NewManifest, error) {
	dir, err := files.Abs(cmp.Or(o.Dir, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, usage(o.Dir+" is a file, not a folder", "name a folder; for a qmake or Visual Studio project, use cudabuild import")
	}
	return writeManifest(dir, o.Force, o.DryRun, func() (*migrate.Result, error) { return migrate.Init(dir) })
}
