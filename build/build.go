package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/graph"
)

// A Request says what to build, and how.
type Request struct {
	Targets   []string // none means all
	Jobs      int      // 0 means one for each processor
	KeepGoing bool     // after a failure, still build what does not depend on it
	DryRun    bool     // only say what would run
	NoCheck   bool     // link without the symbol check
	NoCache   bool     // neither read nor write the cache
	// Staged runs the stages of each nvcc compile as steps of their own. Nil leaves it to the manifest, and then means
	// true only under Watch.
	Staged   *bool
	Strict   bool        // the check's warnings are errors
	Executor Executor    // where sources are compiled; with Slurm, Jobs limits the compiles there
	Tests    TestOptions // count only where tests are run

	implied bool // the user did not name Targets, so some may be left out by their conditions
}

// Build brings the targets up to date. A step that fails is told of in events, and makes Summary.OK false; the error
// is for a build that could not start, or was interrupted.
func (p *Project) Build(ctx context.Context, o Request) (Summary, error) {
	return p.summarized(p.run(ctx, o, buildGoals))
}

// Check builds the targets' dependencies, then compiles and checks the targets without linking them.
func (p *Project) Check(ctx context.Context, o Request) (Summary, error) {
	o.NoCheck = false
	return p.summarized(p.run(ctx, o, checkGoals))
}

// Test builds and runs tests. One that fails does not stop the others.
func (p *Project) Test(ctx context.Context, o Request) (Summary, error) {
	o, err := p.testRequest(ctx, o)
	if err != nil {
		return Summary{}, err
	}
	return p.summarized(p.run(ctx, o, testGoals))
}

// testRequest checks that a request names only tests, and finds its wrapper.
func (p *Project) testRequest(ctx context.Context, o Request) (_ Request, err error) {
	if err := p.CheckTargets(o.Targets); err != nil {
		return o, err
	}
	tests := p.Names().Tests
	if len(tests) == 0 {
		return o, usage("this project has no test", `give a target kind = "test"`)
	}
	if at := slices.IndexFunc(o.Targets, func(name string) bool { return !slices.Contains(tests, name) }); at >= 0 {
		return o, usage(fmt.Sprintf("target %s is not a test", o.Targets[at]), problem.Suggest("", tests))
	}
	if len(o.Targets) == 0 {
		o.Targets, o.implied = tests, true
	}
	o.Tests.Wrap, err = p.Wrapper(ctx, o.Tests.Wrap)
	return o, err
}

// A goalPicker returns the steps that a command wants done for its targets.
type goalPicker func(*plan, []*manifest.Target) []*graph.Step

func buildGoals(pl *plan, targets []*manifest.Target) []*graph.Step {
	return pl.finals(deps.Closure(targets...))
}

func checkGoals(pl *plan, targets []*manifest.Target) (goals []*graph.Step) {
	var needed []*manifest.Target
	for _, target := range targets {
		goals, needed = append(goals, pl.lowered[target].checked...), append(needed, target.Deps...)
	}
	return append(goals, buildGoals(pl, needed)...)
}

func testGoals(pl *plan, targets []*manifest.Target) (goals []*graph.Step) {
	for _, target := range targets {
		goals = append(goals, pl.lowered[target].test)
	}
	return goals
}

// summarized emits the summary of a build that came as far as its steps.
func (p *Project) summarized(summary *Summary, err error) (Summary, error) {
	if summary == nil {
		return Summary{}, err
	}
	p.emit(Event{Summary: summary})
	return *summary, err
}

func (p *Project) run(ctx context.Context, o Request, pick goalPicker) (*Summary, error) {
	r := newReporter(p.session)
	var reading sync.WaitGroup
	reading.Go(func() {
		// If this fails, so will the build's own attempt.
		p.opened = nil
		if p.opened, _ = p.open(); p.opened != nil && len(o.Targets) == 0 {
			p.opened.LookAhead()
		}
	})
	pl, err := p.planGoals(ctx, o, pick)
	if reading.Wait(); err != nil {
		return nil, err
	}
	return pl.execute(ctx, r, nil)
}

func (p *Project) open() (*graph.Workspace, error) {
	state := layout{profile: p.profile()}.workFile(stateFile)
	return graph.Open(graph.Options{Dir: p.Dir(), State: state, Log: p.options.Log, Earlier: p.opened})
}

// planGoals returns a plan whose wanted targets can all be built.
func (p *Project) planGoals(ctx context.Context, o Request, pick goalPicker) (*plan, error) {
	if err := cmp.Or(o.Executor.check(), p.CheckTargets(o.Targets)); err != nil {
		return nil, err
	}
	pl, err := p.plan(ctx, o)
	if err != nil {
		return nil, err
	}
	names := o.Targets
	if present := pl.present(names); o.implied && len(present) > 0 {
		names = present
	}
	targets, err := pl.wanted(names)
	if err != nil {
		return nil, err
	}
	pl.noteLeftOut()
	pl.goals = append(pick(pl, targets), pl.database)
	return pl, nil
}

// execute runs the plan's goals. If follow is not nil, it sees the workspace and may add to the options first.
func (pl *plan) execute(ctx context.Context, r *reporter, follow func(*graph.Workspace, *graph.RunOptions)) (*Summary, error) {
	p, o := pl.project, pl.options
	run := graph.RunOptions{Goals: pl.goals, Jobs: o.Jobs, KeepGoing: o.KeepGoing, DryRun: o.DryRun, Executor: pl.executor(), Observe: r.observe}
	run.Env = append(slices.Clip(pl.tools.Env()), buildingVariable+"="+p.Dir())
	if !o.NoCache {
		cache, err := p.buildCache(ctx)
		if err != nil {
			return nil, err
		}
		run.Cache = cache
	}
	if !o.DryRun {
		unlock, err := p.lock(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	workspace, err := p.open()
	if err != nil {
		return nil, err
	}
	p.opened = workspace
	pl.prune(workspace)
	if follow != nil {
		follow(workspace, &run)
	}
	if err = workspace.Run(ctx, pl.graph, run); errors.Is(err, graph.ErrFailed) {
		err = nil
	}
	if !o.DryRun {
		if closing := workspace.Close(); r.summary.Failed == 0 {
			err = cmp.Or(err, closing)
		}
	}
	p.settle(run.Cache)
	return r.end(err)
}

func (pl *plan) prune(workspace *graph.Workspace) {
	if pl.options.DryRun || !pl.complete() {
		return
	}
	if err := workspace.Prune(pl.graph); err != nil {
		pl.project.note("an output that is no longer built could not be removed: " + err.Error())
	}
}
