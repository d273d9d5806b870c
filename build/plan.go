package build

import (
	"context"
	"slices"
	"sync"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/linkcheck"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

// A plan is a resolution lowered to steps. It does not change once it is made.
type plan struct {
	*resolution
	project  *Project
	options  Request
	graph    *graph.Graph
	steps    []*graph.Step
	lowered  map[*manifest.Target]*lowered
	database *graph.Step
	goals    []*graph.Step

	libraries map[string]toolchain.Library // those found so far
	inventory func() linkcheck.Project
	gpus      func() []int
}

// lowered is one target's steps.
type lowered struct {
	err        error // why it cannot be built; that matters only when it is wanted
	file       string
	sources    []manifest.Source // the target's, and those that its own steps write
	include    []string          // folders of headers that its own steps write
	defines    []string          // that its kind calls for
	generators []*graph.Step     // what its compiles wait for
	compiles   []*compileAction
	objects    []string
	images     []string              // the files of a device-image target
	headers    []string              // that it writes for its dependents
	device     toolchain.DeviceGroup // its relocatable device code

	checked []*graph.Step // what `check` runs
	final   *graph.Step   // makes file
	test    *graph.Step
}

// A task is a graph.Action that can say what it is.
type task interface {
	graph.Action
	describe() Step
}

// label is the part of a Step that is known before it runs.
type label struct {
	action               Action
	target, source, file string
}

func (l label) step(command []string) Step {
	return Step{Action: l.action, Target: l.target, Source: l.source, File: l.file, Command: command}
}

func (l label) name() string {
	if l.file == "" {
		return string(l.action) + " " + l.target
	}
	return string(l.action) + " " + l.file
}

// plan lowers every target that can be, so that the compile database and the pruning of old outputs see them all.
func (p *Project) plan(ctx context.Context, o Request) (*plan, error) {
	r, err := p.resolve(ctx, !o.DryRun, o.Targets...)
	if err != nil {
		return nil, err
	}
	pl := &plan{resolution: r, project: p, options: o, lowered: make(map[*manifest.Target]*lowered, len(r.Targets))}
	pl.libraries, pl.inventory = map[string]toolchain.Library{}, sync.OnceValue(pl.takeInventory)
	pl.gpus = sync.OnceValue(func() []int { return localGPUs(ctx, p.finder(), r.tools.Toolkit()) })
	for _, target := range r.Targets {
		low := &lowered{file: r.fileOf(target.Kind, target.Name), device: toolchain.DeviceGroup{Name: target.Name}}
		low.sources = slices.Clip(target.Sources)
		pl.lowered[target] = low
		low.err = pl.lower(ctx, target, low)
	}
	pl.database = pl.databaseStep()
	pl.steps = append(pl.steps, pl.database)
	if pl.graph, err = graph.New(pl.steps); err != nil {
		return nil, err
	}
	return pl, ctx.Err()
}

func (pl *plan) lower(ctx context.Context, target *manifest.Target, low *lowered) error {
	for _, dep := range target.Deps {
		if err := pl.lowered[dep].err; err != nil {
			return err
		}
	}
	if target.Generation != nil {
		return pl.lowerGenerator(target, low)
	}
	low.generators = pl.finals(target.Awaited)
	if pl.usesCUDA[target] && pl.tools.Toolkit() == nil {
		return placed(pl.noToolkit, pl.project.manifest.CUDA.VersionAt)
	}
	for _, part := range []func(context.Context, *manifest.Target, *lowered) error{pl.lowerPython, pl.lowerQt, pl.lowerCompiles} {
		if err := part(ctx, target, low); err != nil {
			return err
		}
	}
	switch target.Kind {
	case manifest.Headers:
		return nil
	case manifest.Image:
		pl.lowerImage(target, low)
		return nil
	case manifest.Static:
		return pl.lowerArchive(ctx, target, low)
	}
	if err := pl.lowerLink(ctx, target, low); err != nil {
		return err
	}
	if target.Kind == manifest.Test {
		low.test = pl.testStep(target)
	}
	return nil
}

func (pl *plan) add(step *graph.Step) *graph.Step {
	pl.steps = append(pl.steps, step)
	return step
}

// wanted returns the targets of these names, or all if there are none, provided that they can be built.
func (pl *plan) wanted(names []string) ([]*manifest.Target, error) {
	if err := pl.refusal(names); err != nil {
		return nil, err
	}
	targets := pl.named(names)
	for _, target := range deps.Closure(targets...) {
		if err := pl.lowered[target].err; err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// complete reports whether every target could be lowered.
func (pl *plan) complete() bool {
	return !slices.ContainsFunc(pl.Targets, func(t *manifest.Target) bool { return pl.lowered[t].err != nil })
}

// finals returns the steps that make the targets' files.
func (pl *plan) finals(targets []*manifest.Target) []*graph.Step {
	var steps []*graph.Step
	for _, target := range targets {
		if final := pl.lowered[target].final; final != nil {
			steps = append(steps, final)
		}
	}
	return steps
}
