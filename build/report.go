package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cudabuild/cudabuild/graph"
)

// A reporter turns the graph's events into the project's, and counts them.
type reporter struct {
	*session
	began        time.Time
	summary      Summary
	housekeeping error // the failure of a step that is no task
}

func newReporter(s *session) *reporter { return &reporter{session: s, began: time.Now()} }

func (r *reporter) observe(event graph.Event) {
	action, ok := event.Step.Action.(task)
	if !ok {
		r.housekeeping = fmt.Errorf("writing %s: %w", event.Step.Name, event.Err)
		return
	}
	step := action.describe()
	step.ID, step.Reason, step.Output, step.Duration = event.Step.Name, event.Reason, string(event.Output), event.Duration
	step.Began, step.Stages, step.Done, step.Total, step.Left = event.Began, stagesOf(event), event.Done, event.Total, event.Left
	step.Host = event.Host
	switch event.Status {
	case graph.Started:
		step.Status = StatusStarted
		if compiling, ok := action.(*compileAction); ok {
			r.note(compiling.compile.Note())
		}
	case graph.Ran:
		step.Status = StatusRan
		r.summary.Ran++
	case graph.Cached:
		step.Status = StatusCached
		r.summary.Cached++
	case graph.Failed:
		step.Status = StatusFailed
		r.summary.Failed++
		if !errors.Is(event.Err, errExplained) {
			step.Failure = event.Err.Error()
		}
	default:
		step.Status, step.Reason = StatusSkipped, cmp.Or(skipReasons[event.Status], step.Reason)
		r.summary.Skipped++
	}
	r.emit(Event{Step: &step})
	if p := missingRDC(step); p != nil {
		r.emit(Event{Problem: p})
	}
}

var stageStatuses = map[graph.Status]Status{
	graph.Ran: StatusRan, graph.Cached: StatusCached, graph.Failed: StatusFailed, graph.Interrupted: StatusSkipped,
}

// stagesOf leaves out the stages that are our own glue.
func stagesOf(event graph.Event) (stages []Stage) {
	for _, e := range event.Stages {
		if action, ok := e.Step.Action.(*stageAction); ok && action.Share > 0 {
			stages = append(stages, Stage{e.Step.Name, stageStatuses[e.Status], e.Began, e.Duration})
		}
	}
	return stages
}

var skipReasons = map[graph.Status]string{
	graph.Interrupted: "it was interrupted",
	graph.Skipped:     fmt.Sprintf("it exited with code %d", skipCode),
}

// startOver forgets the failures so far, whose steps will be judged again.
func (r *reporter) startOver() { r.summary.Failed, r.housekeeping = 0, nil }

func (r *reporter) end(err error) (*Summary, error) {
	err = cmp.Or(err, r.housekeeping)
	r.summary.OK, r.summary.Duration = err == nil && r.summary.Failed == 0, time.Since(r.began)
	r.summary.Interrupted = errors.Is(err, context.Canceled)
	return &r.summary, err
}
