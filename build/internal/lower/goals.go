package lower

import (
	"slices"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/graph"
)

// Wanted returns the targets of these names, or all if there are none, provided that they can be built.
func (pl *Plan) Wanted(names []string) ([]*manifest.Target, error) {
	if err := pl.Refusal(names); err != nil {
		return nil, err
	}
	targets := pl.Named(names)
	for _, target := range deps.Closure(targets...) {
		if err := pl.Lowered[target].Err; err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// Complete reports whether every target could be lowered.
func (pl *Plan) Complete() bool {
	return !slices.ContainsFunc(pl.Targets, func(t *manifest.Target) bool { return pl.Lowered[t].Err != nil })
}

// BuildGoals returns the steps that make the targets, and all that they depend on.
func (pl *Plan) BuildGoals(targets []*manifest.Target) []*graph.Step {
	return pl.finals(deps.Closure(targets...))
}

// CheckGoals returns the steps that make the targets' dependencies, and compile and check the targets.
func (pl *Plan) CheckGoals(targets []*manifest.Target) (goals []*graph.Step) {
	var needed []*manifest.Target
	for _, target := range targets {
		goals, needed = append(goals, pl.Lowered[target].checked...), append(needed, target.Deps...)
	}
	return append(goals, pl.BuildGoals(needed)...)
}

// TestGoals returns the steps that run the targets, which must be tests.
func (pl *Plan) TestGoals(targets []*manifest.Target) (goals []*graph.Step) {
	for _, target := range targets {
		goals = append(goals, pl.Lowered[target].test)
	}
	return goals
}

// finals returns the steps that make the targets' files.
func (pl *Plan) finals(targets []*manifest.Target) []*graph.Step {
	var steps []*graph.Step
	for _, target := range targets {
		if final := pl.Lowered[target].final; final != nil {
			steps = append(steps, final)
		}
	}
	return steps
}
