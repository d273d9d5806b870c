package graph

import "time"

// Status is how far a step has come.
type Status int

// The statuses. A step that is up to date, or that never starts, has no Event.
const (
	Started     Status = iota // one more event follows for the step
	Ran                       // it succeeded
	Cached                    // its outputs came from the cache
	Skipped                   // it succeeded, and its Result says Skipped
	Failed                    // Err says how
	Interrupted               // the context ended, or a revision outdated it, while it ran
	WouldRun                  // the only status of a dry run
)

// An Event reports the start or the end of a step.
type Event struct {
	Step     *Step
	Status   Status
	Reason   string // why it runs
	Output   []byte
	Err      error
	Began    time.Time
	Duration time.Duration
	Memory   int64   // its peak, in bytes
	Host     string  // the node that ran it; empty for this machine
	Stages   []Event // of the graphs that it ran

	Done, Total int           // steps that have ended, and steps expected to run; an unchanged output lowers Total
	Left        time.Duration // an estimate for the rest of the build
}
