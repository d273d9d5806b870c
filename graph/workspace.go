package graph

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"go.uber.org/zap"

	"github.com/cudabuild/cudabuild/graph/internal/state"
	"github.com/cudabuild/cudabuild/internal/files"
)

// Options say where a Workspace is.
type Options struct {
	Dir   string      // where relative paths start and processes run
	State string      // the file that remembers earlier builds; required
	Log   *zap.Logger // for diagnosis; may be nil
	// Earlier may be a Workspace that is closed or has not run, which spares reading the state file if nobody has written it since.
	Earlier *Workspace
}

// A Workspace is a folder and the memory of what was built in it. Only one may be open on a state file at a time.
type Workspace struct {
	dir    string
	state  *state.Log
	log    *zap.Logger
	latest *survey // that of the last Run
	ahead  *survey // for the next Run
}

// Open reads the state file, if there is one. It writes nothing.
func Open(o Options) (*Workspace, error) {
	if o.State == "" {
		return nil, errors.New("the options name no state file")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{dir: dir, log: cmp.Or(o.Log, zap.NewNop())}
	if o.Earlier != nil && o.Earlier.state.Reopen(w.abs(o.State)) {
		w.state, w.ahead = o.Earlier.state, o.Earlier.ahead
		return w, nil
	}
	if w.state, err = state.Load(w.abs(o.State)); err != nil {
		return nil, fmt.Errorf("reading the build state: %w", err)
	}
	return w, nil
}

// LookAhead examines the files of all recorded steps for the next Run, which should follow at once. It needs no graph,
// so it can work while one is being made; and it writes nothing, so it need not wait for other builds.
func (w *Workspace) LookAhead() {
	sets := make([]state.Set, 0, 2*len(w.state.Records))
	for _, record := range w.state.Records {
		sets = append(sets, record.Reads, record.Outputs)
	}
	w.ahead = &survey{Workspace: w}
	w.ahead.examineSets(sets)
}

// Close saves what is not yet saved.
func (w *Workspace) Close() error {
	if err := w.state.Close(); err != nil {
		return fmt.Errorf("saving the build state: %w", err)
	}
	return nil
}

// abs does not clean the path: "link/.." is not ".".
func (w *Workspace) abs(path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	return w.dir + string(filepath.Separator) + path
}

// Prune removes the files that earlier builds made and that no step of g makes. With an empty graph, that is all.
func (w *Workspace) Prune(g *Graph) error {
	current := make(map[string]bool, len(g.nodes))
	for _, n := range g.nodes {
		current[n.Name] = true
	}
	var errs []error
	for name, record := range w.state.Records {
		if current[name] {
			continue
		}
		orphans := w.orphans(record, g)
		if err := w.remove(orphans); err != nil {
			errs = append(errs, err)
			continue
		}
		for _, path := range orphans {
			w.removeEmptyParents(path)
		}
		w.state.Delete(name)
	}
	return errors.Join(errs...)
}

// orphans returns the recorded outputs that no step of g makes.
func (w *Workspace) orphans(record *state.Record, g *Graph) []string {
	var paths []string
	for id := range record.Outputs.All() {
		if path := w.state.Paths[w.state.Facts[id].Path]; g.makers[files.Fold(path)] == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (w *Workspace) removeEmptyParents(path string) {
	for dir := filepath.Dir(path); dir != "." && filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		if syscall.Rmdir(w.abs(dir)) != nil {
			return
		}
	}
}

func (w *Workspace) remove(paths []string) error {
	var errs []error
	for _, path := range paths {
		if err := files.Remove(w.abs(path)); !files.IsAbsent(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
