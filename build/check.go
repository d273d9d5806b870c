package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cudabuild/cudabuild/build/internal/linkcheck"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

// errExplained fails a step whose Problem events say why.
var errExplained = errors.New("the symbol check failed")

// A checkAction proves a link's references before the linker runs.
type checkAction struct {
	label
	plan     *plan
	subject  *manifest.Target
	link     *linkAction
	warnings []Problem // known from the manifest alone
	gpus     []int
	python   *linkcheck.Python
}

func (pl *plan) newCheckAction(target *manifest.Target, link *linkAction) *checkAction {
	a := &checkAction{label: label{action: ActionCheck, target: target.Name, file: link.file}, plan: pl, subject: target, link: link}
	if link.action == ActionLink {
		a.warnings = pl.deviceLinkedTwice(target)
	}
	if link.action == ActionLink && pl.usesCUDA[target] {
		a.gpus = pl.gpus()
	}
	if link.action == ActionLink && target.Kind == manifest.Python {
		a.python = &linkcheck.Python{Module: moduleName(target), Interpreter: pl.interpreter}
	}
	return a
}

func (a *checkAction) describe() Step { return a.step(nil) }

func (a *checkAction) Key() graph.Key {
	key := a.link.Key()
	rules := []string{string(key.Command[:]), strconv.FormatBool(a.plan.options.Strict), fmt.Sprint(a.gpus)}
	for _, warning := range a.warnings {
		rules = append(rules, warning.Cause)
	}
	if a.python != nil {
		rules = append(rules, a.python.Interpreter)
	}
	key.Command = graph.Hash(rules, a.subject.AllowUndefined)
	return key
}

func (a *checkAction) Run(ctx context.Context, r *graph.Runner) (graph.Result, error) {
	if err := a.link.writeFiles(r); err != nil {
		return graph.Result{}, err
	}
	link := a.link.link(r)
	link.Strict, link.Project = a.plan.options.Strict, a.plan.checkContext(a.subject)
	link.Project.Python = a.python
	link.GPUs = func() []int { return a.gpus }
	report, err := linkcheck.Check(ctx, link)
	if err != nil {
		return graph.Result{}, err
	}
	for _, warning := range a.warnings {
		if link.Strict {
			warning.Severity = SeverityError
		}
		report.Problems = append(report.Problems, &warning)
	}
	report.Files.Read = a.link.withoutOwnFiles(report.Files.Read)
	result := graph.Result{Read: slices.Clone(report.Files.Read), Absent: report.Files.Absent}
	if a.plan.project.emitReport(report, a.target); report.Failed() {
		return result, errExplained
	}
	select {
	case <-a.link.found: // from a check whose link was up to date
	default:
	}
	a.link.found <- report.Files
	return result, nil
}

func (s *session) emitReport(report linkcheck.Report, target string) {
	for _, text := range report.Notes {
		s.emit(Event{Note: &Note{Text: text, Target: target}})
	}
	for _, p := range report.Problems {
		p.Target = target
		s.emit(Event{Problem: p})
	}
}

// checkContext tells the check the project's rules, and what it needs to speak of the manifest.
func (pl *plan) checkContext(subject *manifest.Target) *linkcheck.Project {
	project := pl.inventory()
	project.Target, project.AllowUndefined = subject.Name, subject.AllowUndefined
	project.NoUndefined = subject.Kind == manifest.Shared || subject.Kind == manifest.Module || subject.Kind == manifest.Python
	return &project
}

// takeInventory is the same for every check, and not needed by a build that checks nothing.
func (pl *plan) takeInventory() linkcheck.Project {
	project := linkcheck.Project{Sources: map[string]string{}}
	if pl.tools.Toolkit() != nil {
		project.ToolkitLibDirs = pl.tools.Toolkit().LibDirs()
	}
	for _, target := range pl.Targets {
		low := pl.lowered[target]
		entry := linkcheck.Target{Name: target.Name, Kind: string(target.Kind), Output: pl.libraryOf(target), Objects: low.objects, RDC: target.Settings.RDC}
		for _, source := range target.Sources {
			entry.Sources = append(entry.Sources, source.Path)
		}
		for _, compile := range low.compiles {
			project.Sources[compile.file] = compile.source
		}
		project.Targets = append(project.Targets, entry)
	}
	return project
}

// CheckOptions say which link to check.
type CheckOptions struct {
	Command []string // a compiler's driver, nvcc or a linker, with its arguments
	Dir     string   // where it would run; empty means the current folder
	Env     []string // nil means this process's
	Strict  bool     // warnings are errors
	Events  func(Event)
}

// CheckCommand checks any link command without running it, and needs no manifest. It emits no Summary event.
func CheckCommand(ctx context.Context, o CheckOptions) (Summary, error) {
	s := newSession(Options{Dir: o.Dir, Env: o.Env, Events: o.Events})
	return s.checkAlone(ctx, func(gpus func() []int) (linkcheck.Report, error) {
		return linkcheck.Check(ctx, linkcheck.Link{Command: o.Command, Dir: o.Dir, Env: o.Env, Strict: o.Strict, GPUs: gpus})
	})
}

// checkAlone runs a check outside any project.
func (s *session) checkAlone(ctx context.Context, check func(gpus func() []int) (linkcheck.Report, error)) (Summary, error) {
	began := time.Now()
	report, err := check(func() []int { return localGPUs(ctx, s.finderFor(s.options.Dir, manifest.Toolchain{}), nil) })
	if ctx.Err() != nil {
		return Summary{}, ctx.Err()
	}
	if err != nil {
		return Summary{}, usageProblem("check", err)
	}
	if s.emitReport(report, ""); report.Failed() {
		return Summary{Failed: 1, Duration: time.Since(began)}, nil
	}
	return Summary{OK: true, Ran: 1, Duration: time.Since(began)}, nil
}

// localGPUs returns this machine's GPUs as numbers such as 90.
func localGPUs(ctx context.Context, finder *toolchain.Finder, toolkit *toolchain.Toolkit) []int {
	archs, _ := finder.GPUs(ctx, toolkit) // fails only when cancelled, which the caller notices
	var gpus []int
	for _, arch := range archs {
		if number, err := strconv.Atoi(arch.String()); err == nil {
			gpus = append(gpus, number)
		}
	}
	return gpus
}
