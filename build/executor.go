package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

// An Executor says where sources are compiled.
type Executor string

// The executors.
const (
	ExecutorLocal Executor = "local" // also what the empty Executor means
	ExecutorSlurm Executor = "slurm" // on the nodes of a Slurm cluster that shares this machine's files
)

func (e Executor) check() error {
	if e != "" && e != ExecutorLocal && e != ExecutorSlurm {
		return usage(fmt.Sprintf("there is no executor %q", e), "choose local or slurm")
	}
	return nil
}

// slurm returns nil for a build that stays on this machine.
func (pl *plan) slurm() *graph.Slurm {
	if pl.options.Executor != ExecutorSlurm {
		return nil
	}
	return &graph.Slurm{Note: pl.project.note, Warn: func(text string) {
		pl.project.emit(Event{Problem: &Problem{Kind: KindSystem, Severity: SeverityWarning, Cause: text}})
	}}
}

// Probes keeps a compile for this very processor, as by -march=native, from running on another.
func (a *compileAction) Probes() ([][]string, bool) {
	native := func(text string) bool { return strings.Contains(text, "=native") }
	c := a.command
	if slices.ContainsFunc(c.Args, native) || slices.ContainsFunc(c.Env, native) ||
		slices.ContainsFunc(c.Files, func(f toolchain.File) bool { return native(f.Text) }) {
		return nil, false
	}
	return [][]string{{c.Args[0], "--version"}, {a.host.Path, "--version"}}, true
}
