package build

import (
	"slices"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/problem"
)

// refusal says why the named targets are left out, or why all are. It is nil if they are not.
func (r *resolution) refusal(names []string) error {
	var refused problem.List
	for _, left := range r.LeftOut {
		if slices.Contains(names, left.Name) || len(names)+len(r.Targets) == 0 {
			refused = append(refused, left.Why)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return refused
}

// noteLeftOut tells a user who named no target of those that would be missed: tests that do not run, programs if none
// remains, and any if nothing is compiled.
func (pl *plan) noteLeftOut() {
	o := pl.options
	none := func(is func(*manifest.Target) bool) bool {
		return len(o.Targets) == 0 && !slices.ContainsFunc(pl.Targets, is)
	}
	noProgram := none(func(t *manifest.Target) bool { return isProgram(t.Kind) })
	noCode := none(func(t *manifest.Target) bool { return len(t.Sources) > 0 })
	for _, left := range pl.LeftOut {
		if noCode || noProgram && isProgram(left.Kind) || slices.Contains(o.Targets, left.Name) {
			pl.project.note(left.Why.Cause)
		}
	}
}

// present returns the names whose targets are not left out.
func (r *resolution) present(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(r.LeftOut, func(left *manifest.LeftOut) bool { return left.Name == name })
	})
}
