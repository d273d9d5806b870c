package toolchain

import (
	"context"
	"errors"
	"fmt"
)

// An Error is a fault in the tools or in what was asked of them, with its cure.
type Error struct {
	Cause string
	Fix   string // may be empty

	kind error
}

// The kinds of Error that a caller may act on, for errors.Is.
var (
	// ErrNoToolkit says that installing a toolkit would meet the ToolkitNeed.
	ErrNoToolkit = errors.New("no suitable CUDA toolkit")
	// ErrArch says that the fault lies in the list of GPU architectures.
	ErrArch = errors.New("unsuitable GPU architecture")
)

// Unwrap returns the error's kind, or nil.
func (e *Error) Unwrap() error { return e.kind }

// Error returns the cause and the fix on one line.
func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Fix
}

// unusable words a failed probe, unless it was only interrupted.
func unusable(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Error{Cause: fmt.Sprintf("%s: %v", what, err), Fix: "repair it, or choose another; `cudabuild doctor` shows what was found"}
}

func missingTool(ctx context.Context, what, fix string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Error{Cause: fmt.Sprintf("%s was not found", what), Fix: fix}
}
