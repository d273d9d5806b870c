package graph

import "context"

// An Executor runs the processes of Portable actions on other machines. Only this package has any: see [Slurm].
type Executor interface {
	// loop takes the place of the build's own.
	loop(context.Context, *build) error
}

// A Portable action may run its processes on another machine. Its result counts only if its inputs, all that it read
// and its outputs have the same content there as here.
type Portable interface {
	Action
	// Requirements says what else that machine must have. With false, this action is not portable after all.
	Requirements() (Requirements, bool)
}

// Requirements are what a Portable action asks of another machine.
type Requirements struct {
	// Probes must print the same there as here. Each names its program by a path, and that file must be the same too.
	Probes []Process
}

func isPortable(action Action) bool {
	portable, ok := action.(Portable)
	if ok {
		_, ok = portable.Requirements()
	}
	return ok
}
