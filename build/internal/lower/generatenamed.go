package lower

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/layout"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/internal/files"
)

// namedFiles stamps the paths that a step's program and arguments may stand for, so that a script which inputs forgets
// still counts.
func (a *generateAction) namedFiles() map[string]files.Stamp {
	named := map[string]files.Stamp{}
	own := a.plan.Project.Abs(a.OutDir) + string(filepath.Separator)
	for _, arg := range a.args {
		_, value, _ := strings.Cut(arg, "=")
		for _, name := range []string{arg, value} {
			file := filepath.Clean(layout.Absolute(a.dir, name))
			if strings.HasPrefix(file, own) || isStream(file) {
				continue
			}
			stamp := files.StampOfAny(file)
			if inside, err := filepath.Rel(a.plan.Project.Dir(), file); err == nil && filepath.IsLocal(inside) {
				file = filepath.ToSlash(inside)
			}
			named[file] = stamp
		}
	}
	return named
}

// isStream reports whether a path such as /dev/stdout means one file to this process and another to the command.
func isStream(file string) bool {
	return strings.HasPrefix(file, "/dev/std") || strings.HasPrefix(file, "/dev/fd/") || strings.HasPrefix(file, "/proc/")
}

// sortNamed tells, after the command, which of those paths it may have read or missed. A file that changed meanwhile is
// taken for one that it writes, such as a log: as an input it would keep the step due for ever.
func (a *generateAction) sortNamed(before map[string]files.Stamp, r *graph.Runner) (read, absent []string) {
	for _, file := range slices.Sorted(maps.Keys(before)) {
		switch info, err := os.Stat(r.Path(file)); {
		case files.IsAbsent(err):
			absent = append(absent, file)
		case err != nil || !info.Mode().IsRegular() || slices.Contains(a.Inputs, file):
		case files.StampOfAny(r.Path(file)) == before[file]:
			read = append(read, file)
		default:
			a.note("%s changed while it ran; unless it writes that file, list it in inputs", file)
		}
	}
	return read, absent
}
