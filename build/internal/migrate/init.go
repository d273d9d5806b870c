package migrate

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/toolchain"
)

// Init words a manifest for the sources in a folder, whose path is absolute, or else a starter project.
func Init(dir string) (*Result, error) {
	c := newConverter(filepath.ToSlash(dir))
	c.guessing, c.doc.heading = true, "Written by cudabuild init, from the sources in this folder."
	s := survey{converter: c}
	s.findSources()
	if len(c.listing) >= mostFiles {
		return nil, &problem.Problem{
			Kind: problem.Usage, Severity: problem.Error, Cause: fmt.Sprintf("%s holds %d files or more, too many for one project", dir, mostFiles),
			Fix: "name the project's own folder",
		}
	}
	if len(s.parts) == 0 {
		return s.withoutSources()
	}
	s.readParts()
	return c.result(s.arrange(), problem.Place{})
}

// A survey works out the targets of a folder.
type survey struct {
	*converter
	parts    []*part
	projects []string // the files that could be imported
	nested   []string // the folders with a manifest of their own
	definers map[string][]*part
}

// A part is one source file.
type part struct {
	*scanned
	reach    *reach
	kind     draft.Kind   // of the target that starts here, if one does
	only     draft.System // if it is for one system
	vendored bool
	pinned   bool     // its tests register themselves, so a library would lose them
	owns     []string // what no other part of a program may define
	needs    []*part
	users    []*part // the programs that need it
	library  *draft.Target
}

const vendorFolders = "third_party third-party thirdparty 3rdparty 3rd_party 3rd-party external externals extern vendor vendored deps _deps submodules"

func (c *converter) inFolder(file, names string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Dir(c.relative(file))), "/"), func(folder string) bool { return among(folder, names) })
}

func (s *survey) findSources() {
	for _, file := range s.allFiles() {
		if dir := path.Dir(file); path.Base(file) == manifest.FileName && dir != s.root {
			s.nested = append(s.nested, dir)
			s.doc.remarks.NotTranslated(problem.Place{File: file}, "this folder has its own manifest and is left out; [project] members can add it")
		}
	}
	for _, file := range s.allFiles() {
		_, compiles := toolchain.LanguageOf(file)
		switch vendored := s.inFolder(file, vendorFolders); {
		case slices.ContainsFunc(s.nested, func(dir string) bool { return isWithin(file, dir) }):
		case compiles && !isQtOutput(path.Base(file)) && s.find(file) != "":
			s.parts = append(s.parts, &part{scanned: s.scan(file), vendored: vendored})
		case readerFor(file) != nil && !vendored:
			s.projects = append(s.projects, file)
		}
	}
	if len(s.projects) > 0 {
		outermost := slices.MinFunc(s.projects, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		s.doc.remarks.NotTranslated(problem.Place{File: outermost}, "init does not read this project's settings; cudabuild import %s does", s.relative(outermost))
	}
}

// withoutSources gives a starter project, unless the folder is plainly something else.
func (s *survey) withoutSources() (*Result, error) {
	refuse := func(fix string) (*Result, error) {
		return nil, &problem.Problem{Kind: problem.Usage, Severity: problem.Error, Cause: "there is no C, C++ or CUDA source of its own in " + s.root, Fix: fix}
	}
	switch {
	case len(s.projects) > 0:
		return refuse("run cudabuild import " + s.relative(s.projects[0]))
	case len(s.nested) > 0:
		return refuse(fmt.Sprintf("to build the projects below it together, write a manifest with [project] members = [%s]", quote(s.relative(s.nested[0]))))
	case slices.ContainsFunc(s.listing, manifest.IsHeader):
		return refuse(`for a library of headers, write a target with kind = "headers"; for a starter project, name an empty folder`)
	}
	return starter(s.root)
}
