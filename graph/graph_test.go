package graph

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// fake is an action made of a function.
type fake struct {
	key  Key
	cost Cost
	run  func(context.Context, *Runner) (Result, error)
}

func (f *fake) Key() Key { return f.key }

func (f *fake) Estimate() Cost { return f.cost }

func guess(step *Step) *time.Duration { return &step.Action.(*fake).cost.Time }

func (f *fake) Run(ctx context.Context, r *Runner) (Result, error) { return f.run(ctx, r) }

// join is a step that concatenates its inputs without their comments. A line "use NAME" adds that file, if it exists.
func join(output string, inputs ...string) *Step {
	return &Step{Name: output, Inputs: inputs, Outputs: []string{output}, Action: &fake{run: func(_ context.Context, r *Runner) (Result, error) {
		var result Result
		var text strings.Builder
		for _, input := range inputs {
			data, err := os.ReadFile(r.Path(input))
			if err != nil {
				return result, err
			}
			for line := range strings.Lines(string(data)) {
				if name, ok := strings.CutPrefix(strings.TrimSpace(line), "use "); !ok {
					code, _, _ := strings.Cut(line, "#")
					text.WriteString(code)
				} else if used, err := os.ReadFile(r.Path(name)); err != nil {
					result.Absent = append(result.Absent, name)
				} else {
					result.Read = append(result.Read, name)
					text.Write(used)
				}
			}
		}
		return result, os.WriteFile(r.Path(output), []byte(text.String()), 0o644)
	}}}
}

// then makes a step do something more after its own work.
func then(step *Step, more func(context.Context) error) *Step {
	action := step.Action.(*fake)
	first := action.run
	action.run = func(ctx context.Context, r *Runner) (Result, error) {
		result, err := first(ctx, r)
		return result, errors.Join(err, more(ctx))
	}
	return step
}

type fatal interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

type project struct {
	t       fatal
	dir     string
	steps   []*Step
	options RunOptions
}

func newProject(t *testing.T, steps ...*Step) *project {
	return &project{t: t, dir: t.TempDir(), steps: steps}
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) { p.must(os.WriteFile(p.path(name), []byte(text), 0o644)) }

func (p *project) read(name string) string {
	data, err := os.ReadFile(p.path(name))
	if err != nil {
		return "(missing)"
	}
	return string(data)
}

// build returns the events that end a step.
func (p *project) build(ctx context.Context) (events []Event, err error) {
	g, err := New(p.steps)
	p.must(err)
	w, err := Open(Options{Dir: p.dir, State: "state/log"})
	p.must(err)
	p.must(w.Prune(g))
	o := p.options
	o.Goals, o.Observe = p.steps, func(e Event) {
		if e.Status != Started {
			events = append(events, e)
		}
	}
	err = w.Run(ctx, g, o)
	p.must(w.Close())
	return events, err
}

// expect builds, and compares what ran with lines of the form "step: reason".
func (p *project) expect(want ...string) {
	p.t.Helper()
	events, err := p.build(context.Background())
	p.must(err)
	var got []string
	for _, e := range events {
		got = append(got, e.Step.Name+": "+e.Reason)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Fatalf("steps (-want +got):\n%s", diff)
	}
}

func builtChain(t *testing.T) *project {
	p := newProject(t, join("a.o", "a"), join("app", "a.o"))
	p.write("a", "use h\nuse optional\n")
	p.write("h", "1")
	p.expect("a.o: it has not run before", "app: it has not run before")
	return p
}

func TestChangesAreNoticedAndExplained(t *testing.T) {
	relink := "app: a.o changed"
	tests := map[string]struct {
		change func(p *project)
		want   []string
	}{
		"nothing":         {func(*project) {}, nil},
		"touch":           {func(p *project) { p.write("h", "1") }, nil},
		"discovered file": {func(p *project) { p.write("h", "2") }, []string{"a.o: h changed", relink}},
		"same size and time": {func(p *project) {
			info, err := os.Stat(p.path("h"))
			p.must(err)
			p.write("h", "2")
			p.must(os.Chtimes(p.path("h"), info.ModTime(), info.ModTime()))
		}, []string{"a.o: h changed", relink}},
		"deleted file":     {func(p *project) { p.must(os.Remove(p.path("h"))) }, []string{"a.o: h is missing", relink}},
		"new file":         {func(p *project) { p.write("optional", "x") }, []string{"a.o: optional appeared", relink}},
		"unchanged output": {func(p *project) { p.write("a", "use h\nuse optional\n# why") }, []string{"a.o: a changed"}},
		"damaged output":   {func(p *project) { p.write("app", "2") }, []string{"app: its output app changed"}},
		"deleted output":   {func(p *project) { p.must(os.Remove(p.path("a.o"))) }, []string{"a.o: its output a.o is missing"}},
		"command":          {func(p *project) { p.steps[0].Action.(*fake).key.Command[0]++ }, []string{"a.o: its command changed"}},
		"tool":             {func(p *project) { p.steps[0].Action.(*fake).key.Tools[0]++ }, []string{"a.o: a tool that it runs changed"}},
		"environment":      {func(p *project) { p.steps[1].Action.(*fake).key.Environment[0]++ }, []string{"app: its environment changed"}},
		"inputs":           {func(p *project) { p.steps[1] = join("app", "a.o", "h") }, []string{"app: its list of files changed"}},
		"damaged state":    {func(p *project) { p.write("state/log", "?") }, []string{"a.o: it has not run before", "app: it has not run before"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := builtChain(t)
			test.change(p)
			p.expect(test.want...)
			p.expect()
		})
	}
}

func TestNoOpWritesNothing(t *testing.T) {
	p := builtChain(t)
	before := p.read("state/log")
	p.expect()
	if p.read("state/log") != before {
		t.Error("the state file changed")
	}
}

func TestEditDuringStepIsNotRecorded(t *testing.T) {
	for _, edited := range []string{"a", "h"} {
		p := newProject(t)
		edit := sync.OnceFunc(func() { p.write(edited, "new") })
		p.steps = []*Step{then(join("a.o", "a"), func(context.Context) error { edit(); return nil })}
		p.write("a", "use h")
		p.write("h", "old")
		p.expect("a.o: it has not run before")
		p.expect("a.o: an input changed while it last ran")
		if got := p.read("a.o"); got != "new" {
			t.Errorf("after an edit of %s the output is %q", edited, got)
		}
	}
}

func TestFailure(t *testing.T) {
	for _, keepGoing := range []bool{false, true} {
		bad := then(join("bad.o", "a"), func(context.Context) error { return errors.New("no") })
		*guess(bad) = time.Hour
		p := newProject(t, join("good.o", "a"), bad, join("app", "bad.o"))
		p.options = RunOptions{Jobs: 1, KeepGoing: keepGoing}
		p.write("a", "1")
		if _, err := p.build(t.Context()); !errors.Is(err, ErrFailed) {
			t.Fatalf("got %v", err)
		}
		want := []string{"(missing)", "(missing)", map[bool]string{false: "(missing)", true: "1"}[keepGoing]}
		if diff := cmp.Diff(want, []string{p.read("bad.o"), p.read("app"), p.read("good.o")}); diff != "" {
			t.Errorf("KeepGoing %v: %s", keepGoing, diff)
		}
	}
}

func TestInterruptionRemovesOutput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := newProject(t, then(join("a.o", "a"), func(ctx context.Context) error { cancel(); return ctx.Err() }), join("app", "a.o"))
	p.write("a", "1")
	events, err := p.build(ctx)
	if !errors.Is(err, context.Canceled) || len(events) != 1 || events[0].Status != Interrupted || p.read("a.o") != "(missing)" {
		t.Errorf("error %v, events %v, output %q", err, events, p.read("a.o"))
	}
}

func TestJobsAreFilledAndNotExceeded(t *testing.T) {
	const jobs = 3
	var running, arrived, excess atomic.Int32
	full := make(chan struct{})
	p := newProject(t)
	for i := range 3 * jobs {
		p.steps = append(p.steps, then(join(fmt.Sprint(i)), func(context.Context) error {
			defer running.Add(-1)
			if running.Add(1) > jobs {
				excess.Add(1)
			}
			if arrived.Add(1) == jobs {
				close(full)
			}
			<-full
			return nil
		}))
	}
	p.options.Jobs = jobs
	if events, err := p.build(t.Context()); err != nil || len(events) != len(p.steps) || excess.Load() > 0 {
		t.Errorf("error %v, %d steps, %d over the limit", err, len(events), excess.Load())
	}
}

func TestLongestChainStartsFirst(t *testing.T) {
	short, start, end := join("short"), join("start"), join("end", "start")
	*guess(short), *guess(start), *guess(end) = 3, 2, 2
	p := newProject(t, short, start, end)
	p.options.Jobs = 1
	var order []string
	for _, step := range p.steps {
		then(step, func(context.Context) error { order = append(order, step.Name); return nil })
	}
	if _, err := p.build(t.Context()); err != nil || !slices.Equal(order, []string{"start", "short", "end"}) {
		t.Errorf("got %v, %v", order, err)
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	p := builtChain(t)
	p.write("h", "2")
	p.options.DryRun = true
	p.expect("a.o: h changed", "app: it reads what a.o writes")
	if got := p.read("app"); got != "1" {
		t.Errorf("app is %q", got)
	}
}

func TestOutputsOfRemovedStepsGo(t *testing.T) {
	p := builtChain(t)
	p.steps = p.steps[:1]
	p.expect()
	if p.read("app") != "(missing)" || p.read("a.o") != "1" {
		t.Errorf("app %q, a.o %q", p.read("app"), p.read("a.o"))
	}
}

func TestBadGraphs(t *testing.T) {
	twin := join("a")
	twin.Name = "twin"
	for want, steps := range map[string][]*Step{
		"steps wait for each other: b → c → b": {join("a", "b"), join("b", "c"), join("c", "b")},
		`two steps are named "a"`:              {join("a"), join("a")},
		"a and twin both write a":              {join("a"), twin},
	} {
		if _, err := New(steps); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIncrementalEqualsClean(t *testing.T) {
	headers := []string{"h0", "h1", "h2"}
	texts := rapid.SampledFrom([]string{"1", "2", "1# note", "use h0", "use h1\nuse h2"})
	rapid.Check(t, func(rt *rapid.T) {
		p, inputs := &project{t: rt, dir: t.TempDir()}, []string{"s0", "s1"}
		editable := slices.Concat(inputs, headers)
		for i := range rapid.IntRange(1, 4).Draw(rt, "steps") {
			p.steps = append(p.steps, join(fmt.Sprint("o", i), rapid.SliceOfN(rapid.SampledFrom(inputs), 1, 2).Draw(rt, "inputs")...))
			inputs = append(slices.Clone(inputs), p.steps[i].Name)
		}
		p.write("s0", "")
		p.write("s1", "")
		for range 3 {
			p.write(rapid.SampledFrom(slices.Concat(editable, inputs)).Draw(rt, "edit"), texts.Draw(rt, "text"))
			_ = os.Remove(p.path(rapid.SampledFrom(slices.Concat(headers, inputs[2:])).Draw(rt, "remove")))
			_, err := p.build(t.Context())
			p.must(err)
		}
		p.expect()
		var incremental []string
		for _, step := range p.steps {
			incremental = append(incremental, p.read(step.Name))
		}
		p.must(os.Remove(p.path("state/log")))
		_, err := p.build(t.Context())
		p.must(err)
		for i, step := range p.steps {
			if clean := p.read(step.Name); clean != incremental[i] {
				rt.Fatalf("%s is %q, but a clean build gives %q", step.Name, incremental[i], clean)
			}
		}
	})
}
