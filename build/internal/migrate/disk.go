package migrate

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
)

// find returns a path as the disk spells it, or "".
func (c *converter) find(name string) string {
	found, known := c.found[name]
	if !known {
		if spelt, ok := c.disk.Find(name); ok {
			found = spelt
		}
		c.found[name] = found
	}
	return found
}

func (c *converter) isFolder(name string) bool {
	is, known := c.folders[name]
	if !known {
		info, err := os.Stat(name)
		is = err == nil && info.IsDir()
		c.folders[name] = is
	}
	return is
}

// locate finds a path of the project, with a remark if its letter case was wrong or it has moved with the project.
func (c *converter) locate(v draft.Value, remarks *draft.Remarks) string {
	found := c.find(v.Text)
	if found == "" && !draft.HasMarker(v.Text) && !isWithin(v.Text, c.top) {
		if _, rest, ok := strings.Cut(strings.ToLower(v.Text)+"/", "/"+strings.ToLower(path.Base(c.top))+"/"); ok {
			found = c.find(path.Join(c.top, rest))
		}
	}
	if found != "" && found != v.Text {
		remarks.Changed(v.At, "%s is written %s, as it is on disk", c.relative(v.Text), c.relative(found))
	}
	return found
}

// relative returns a path from the manifest's folder, unless it is far from the project.
func (c *converter) relative(name string) string {
	const mostLevelsUp = 4 // and fewer when the two share little, as /opt/a and /opt/b/c do
	rel, err := filepath.Rel(c.root, name)
	if rel = filepath.ToSlash(rel); err != nil || draft.HasMarker(name) {
		return name
	}
	if !isWithin(name, c.top) && strings.Count(rel, "../") > min(mostLevelsUp, 2*strings.Count(commonFolder(name, c.root), "/")-1) {
		return name
	}
	return rel
}

func isWithin(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, "/")+"/")
}

// commonFolder returns the longest path that holds both, without a slash at its end.
func commonFolder(a, b string) string {
	a, b = a+"/", b+"/"
	end := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			end = i
		}
	}
	return a[:end]
}

// mostFiles limits the search of a folder that is far more than a project, such as a home folder.
const mostFiles = 200_000

// allFiles lists the project's files, without hidden folders and what builds have written.
func (c *converter) allFiles() []string {
	if c.byName != nil {
		return c.listing
	}
	c.byName = map[string][]string{}
	_ = fs.WalkDir(os.DirFS(c.top), ".", func(name string, entry fs.DirEntry, err error) error {
		full := path.Join(c.top, name)
		switch {
		case err != nil || name == ".": // a folder that cannot be listed holds nothing
		case len(c.listing) >= mostFiles:
			return fs.SkipAll
		case entry.IsDir() && c.isOutput(full):
			return fs.SkipDir
		case !entry.IsDir() && entry.Name()[0] != '.':
			lower := strings.ToLower(entry.Name())
			c.listing, c.byName[lower] = append(c.listing, full), append(c.byName[lower], full)
		}
		return nil
	})
	return c.listing
}

func (c *converter) filesNamed(name string) []string {
	c.allFiles()
	return c.byName[strings.ToLower(name)]
}

func (c *converter) isOutput(folder string) bool {
	name := path.Base(folder)
	if name[0] == '.' || among(name, "CMakeFiles node_modules __pycache__ site-packages GeneratedFiles") || strings.HasPrefix(name, "cmake-build-") {
		return true
	}
	if path.Dir(folder) == c.root && (among(name, "out build _build") || draft.HasAnyPrefix(name, "build-", "bazel-")) {
		return true
	}
	isBuilt := func(sign string) bool { return c.find(folder+"/"+sign) != "" }
	return isBuilt("CMakeCache.txt") && !isBuilt("CMakeLists.txt") || isBuilt("pyvenv.cfg") || isBuilt("conda-meta")
}
