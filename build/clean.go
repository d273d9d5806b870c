package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cudabuild/cudabuild/build/internal/layout"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/internal/files"
)

// Clean removes what builds of every profile made, and nothing else.
func (p *Project) Clean(ctx context.Context) error {
	out := filepath.Join(p.Dir(), layout.OutDir)
	if _, err := os.Stat(out); files.IsAbsent(err) {
		return nil
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := os.ReadDir(out)
	errs := []error{err, p.cleanTargets(ctx), os.RemoveAll(p.source.Abs(layout.HomelessCache))}
	for _, entry := range entries {
		errs = append(errs, p.cleanProfile(filepath.Join(out, entry.Name())))
	}
	// What cannot be removed here does no harm, and a folder stays if the user's files are in it.
	_ = os.Remove(p.source.Abs(layout.NVCCMarker))
	if os.Remove(p.source.Abs(layout.LockFile)) != nil {
		unlock() // Windows removes only a file that nobody has open
		_ = os.Remove(p.source.Abs(layout.LockFile))
	}
	ignore := filepath.Join(p.Dir(), layout.IgnoreFile)
	text, _ := os.ReadFile(ignore)
	if left, _ := os.ReadDir(out); len(left) == 1 && string(text) == ignoreEverything {
		_, _ = os.Remove(ignore), syscall.Rmdir(out)
	}
	return errors.Join(errs...)
}

// cleanTargets removes what today's manifest makes in each profile that was built, even if its state file is lost.
func (p *Project) cleanTargets(ctx context.Context) error {
	tools, _ := p.source.Finder().Toolchain(ctx) // without a compiler, the state files must do
	var errs []error
	for _, profile := range p.source.Manifest.Profiles() {
		l := layout.New(profile, tools)
		if _, err := os.Stat(p.source.Abs(l.WorkFile(layout.ObjectDir))); err != nil || tools == nil {
			continue
		}
		for _, target := range p.source.Manifest.Declared() {
			if file := l.FileOf(target.Kind, target.Name); file != "" {
				_, _ = syscall.Unlink(p.source.Abs(file)), syscall.Rmdir(filepath.Dir(p.source.Abs(file))) // usually gone, or not yet empty
			}
		}
		errs = append(errs, os.RemoveAll(p.source.Abs(l.WorkFile(layout.ObjectDir))), os.RemoveAll(p.source.Abs(l.WorkFile(layout.StubDir))), os.RemoveAll(p.source.Abs(l.WorkFile(layout.GeneratedDir))))
		_ = syscall.Rmdir(p.source.Abs(l.WorkFile("")))
	}
	return errors.Join(errs...)
}

func (p *Project) cleanProfile(dir string) error {
	state := filepath.Join(dir, layout.StateFile)
	if _, err := os.Stat(state); files.IsAbsent(err) {
		return nil
	}
	workspace, err := graph.Open(graph.Options{Dir: p.Dir(), State: state, Log: p.options.Log})
	if err != nil {
		return err
	}
	// Compilers put more than objects into that folder, such as coverage notes.
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, layout.ObjectDir)), workspace.Prune(&graph.Graph{}), workspace.Close()); err != nil {
		return err
	}
	err = os.Remove(state)
	_, _ = os.Remove(state+".new"), syscall.Rmdir(dir) // a kill may have cut a rewriting short
	return err
}
