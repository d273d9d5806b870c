package build

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/migrate"
	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
	"github.com/cudabuild/cudabuild/internal/files"
)

// The kinds of Problem that Import and Init report.
const (
	KindImport        = draft.Import          // an error: the project cannot be read
	KindChanged       = migrate.Changed       // a warning: the manifest does something differently
	KindNotTranslated = migrate.NotTranslated // a warning: the manifest lacks something
)

// ImportOptions say what Import reads.
type ImportOptions struct {
	File   string // a .pro, .sln, .vcxproj or .vcproj
	Force  bool   // replace a manifest that is there
	DryRun bool   // write nothing
}

// A NewManifest is what Import or Init wrote.
type NewManifest struct {
	Path     string // absolute
	Text     string
	Targets  []string
	Programs []string   // those of Targets that can be run
	Remarks  []*Problem // warnings, whose files start at the manifest's folder
}

// Import writes a manifest beside a qmake or Visual Studio project. It runs none of the project's commands.
func Import(o ImportOptions) (*NewManifest, error) {
	file, err := filepath.Abs(o.File)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); files.IsAbsent(err) || err == nil && info.IsDir() {
		return nil, usage(fmt.Sprintf("there is no file %q", o.File), "name a .pro, .sln, .vcxproj or .vcproj file")
	}
	dir, err := files.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	return writeManifest(dir, o.Force, o.DryRun, func() (*migrate.Result, error) {
		return migrate.Import(filepath.Join(dir, filepath.Base(file)))
	})
}

func writeManifest(dir string, force, dryRun bool, word func() (*migrate.Result, error)) (*NewManifest, error) {
	path := filepath.Join(dir, manifest.FileName)
	if _, err := os.Lstat(path); err == nil && !force && !dryRun {
		return nil, usage(path+" is there already", "add --force to replace it, or -n to see what would be written")
	}
	result, err := word()
	if err != nil {
		return nil, err
	}
	made := &NewManifest{Path: path, Text: result.Manifest, Targets: result.Targets, Programs: result.Programs, Remarks: result.Remarks}
	if dryRun {
		return made, nil
	}
	for name, text := range result.Sources {
		if err := files.Write(filepath.Join(dir, name), []byte(text)); err != nil {
			return nil, err
		}
	}
	if err := files.Write(path, []byte(result.Manifest)); err != nil {
		return nil, err
	}
	return made, nil
}
