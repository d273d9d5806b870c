package problem

import (
	"context"
	"errors"

	"github.com/cudabuild/cudabuild/toolchain"
)

// In returns what any error has to say.
func In(err error) []*Problem {
	var list List
	var single *Problem
	var fault *toolchain.Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &list):
		return list
	case errors.As(err, &single):
		return []*Problem{single}
	case errors.As(err, &fault):
		return []*Problem{{Kind: Toolchain, Severity: Error, Cause: fault.Cause, Fix: fault.Fix}}
	}
	return []*Problem{{Kind: System, Severity: Error, Cause: err.Error()}}
}

// BadUsage returns a problem with what the user asked for.
func BadUsage(cause, fix string) *Problem {
	return &Problem{Kind: Usage, Severity: Error, Cause: cause, Fix: fix}
}

// Blame blames an error on a flag or a variable.
func Blame(origin string, err error) *Problem {
	p := In(err)[0]
	return BadUsage(origin+": "+p.Cause, p.Fix)
}

// Placed gives an error of the toolchain the line of the manifest that led to it, unless it has one.
func Placed(err error, at Place) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	p := *In(err)[0]
	if p.At.File == "" {
		p.At = at
	}
	return &p
}
