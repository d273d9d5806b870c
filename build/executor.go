package build

import (
	"fmt"

	"github.com/cudabuild/cudabuild/graph"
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

// executor returns nil for a build that stays on this machine.
func (pl *plan) executor() graph.Executor {
	if pl.options.Executor != ExecutorSlurm {
		return nil
	}
	return graph.Slurm{
		Queued: func(job string) { pl.project.note("waiting in Slurm's queue, as job " + job) },
		Warn: func(err error) {
			pl.project.emit(Event{Problem: &Problem{Kind: KindSystem, Severity: SeverityWarning, Cause: err.Error()}})
		},
	}
}

// Requirements keeps a compile for this very processor, as by -march=native, from running on another.
func (a *compileAction) Requirements() (graph.Requirements, bool) {
	if a.compile.ForThisProcessor() {
		return graph.Requirements{}, false
	}
	return graph.Requirements{Probes: []graph.Process{{Args: []string{a.command.Args[0], "--version"}}, {Args: []string{a.host.Path, "--version"}}}}, true
}
