package graph_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cudabuild/cudabuild/graph"
)

// shout is an action that copies a file in capital letters.
type shout struct{ from, to string }

func (shout) Key() graph.Key { return graph.Key{Command: graph.Hash([]string{"shout"})} }

// CacheKey makes it Cacheable. The files' names do not reach the output, so they are no part of it.
func (s shout) CacheKey() (graph.Digest, bool) { return s.Key().Command, true }

func (s shout) Run(_ context.Context, r *graph.Runner) (graph.Result, error) {
	text, err := os.ReadFile(r.Path(s.from))
	if err != nil {
		return graph.Result{}, err
	}
	return graph.Result{}, os.WriteFile(r.Path(s.to), bytes.ToUpper(text), 0o666)
}

func shoutStep(from, to string) *graph.Step {
	return &graph.Step{Name: to, Inputs: []string{from}, Outputs: []string{to}, Action: shout{from, to}}
}

// build writes in.txt in a folder, brings all steps up to date, and prints how each ends.
func build(dir, text string, cache *graph.Cache, steps ...*graph.Step) {
	must(os.MkdirAll(dir, 0o777))
	must(os.WriteFile(filepath.Join(dir, "in.txt"), []byte(text), 0o666))
	g, err := graph.New(steps)
	must(err)
	workspace, err := graph.Open(graph.Options{Dir: dir, State: "state"})
	must(err)
	err = workspace.Run(context.Background(), g, graph.RunOptions{Goals: steps, Cache: cache, Observe: func(e graph.Event) {
		if e.Status != graph.Started {
			fmt.Printf("%s %v: %s\n", e.Step.Name, e.Status, e.Reason)
		}
	}})
	must(errors.Join(err, workspace.Close()))
}

func temporaryFolder() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	must(err)
	return dir, func() { must(os.RemoveAll(dir)) }
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A step runs when the content of an input has changed, and an output that comes out the same stops the rebuild.
func Example() {
	dir, remove := temporaryFolder()
	defer remove()
	for _, text := range []string{"hello", "hello", "Hello", "goodbye"} {
		fmt.Println("--", text)
		build(dir, text, nil, shoutStep("in.txt", "first.txt"), shoutStep("first.txt", "second.txt"))
	}
	// Output:
	// -- hello
	// first.txt ran: it has not run before
	// second.txt ran: it has not run before
	// -- hello
	// -- Hello
	// first.txt ran: in.txt changed
	// -- goodbye
	// first.txt ran: in.txt changed
	// second.txt ran: first.txt changed
}

// Two workspaces share results through a cache.
func ExampleCache() {
	dir, remove := temporaryFolder()
	defer remove()
	cache, err := graph.NewCache(graph.CacheOptions{Dir: filepath.Join(dir, "cache"), Limit: 1 << 20})
	must(err)
	build(filepath.Join(dir, "mine"), "hello", cache, shoutStep("in.txt", "mine.txt"))
	build(filepath.Join(dir, "yours"), "hello", cache, shoutStep("in.txt", "yours.txt"))
	must(cache.Settle())
	stats, err := cache.Stats()
	must(err)
	fmt.Println(stats.Hits, "hit,", stats.Misses, "miss")
	// Output:
	// mine.txt ran: it has not run before
	// yours.txt cached: it has not run before
	// 1 hit, 1 miss
}

func ExampleNew() {
	_, err := graph.New([]*graph.Step{shoutStep("egg", "hen"), shoutStep("hen", "egg")})
	fmt.Println(err)
	// Output: steps wait for each other: hen → egg → hen
}
