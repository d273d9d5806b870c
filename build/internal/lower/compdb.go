package lower

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cudabuild/cudabuild/build/internal/layout"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

// A databaseAction writes the compile database. As a step, it costs nothing while no command changes.
type databaseAction struct {
	compiles []*compileAction
	dir      string
	stubs    string
	files    []toolchain.File // in stubs
	nvcc     bool
}

func (pl *Plan) databaseStep() *graph.Step {
	_, err := os.Stat(filepath.Join(pl.Project.Dir(), layout.NVCCMarker))
	action := &databaseAction{dir: pl.Project.Dir(), stubs: pl.WorkFile(layout.StubDir), nvcc: err == nil}
	for _, target := range pl.Targets {
		action.compiles = append(action.compiles, pl.Lowered[target].compiles...)
	}
	// Quiet steps start first, so editors get it even from a build that fails.
	step := &graph.Step{Name: layout.CompileDatabase, Outputs: []string{layout.CompileDatabase}, Action: action, Quiet: true, MayFail: true}
	action.files = pl.Tools.EditorFiles(action.stubs)
	for _, file := range action.files {
		step.Outputs = append(step.Outputs, file.Path)
	}
	return step
}

func (a *databaseAction) Key() graph.Key {
	commands := make([]byte, 0, len(a.compiles)*len(graph.Digest{}))
	for _, compile := range a.compiles {
		commands = append(commands, compile.key.Command[:]...)
	}
	return graph.Key{Command: graph.Hash([]string{a.dir, strconv.FormatBool(a.nvcc), string(commands)})}
}

type databaseEntry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
	Output    string   `json:"output"`
}

func (a *databaseAction) Run(_ context.Context, r *graph.Runner) (graph.Result, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	separator := ""
	text.WriteString("[\n")
	for _, action := range a.compiles {
		entry := databaseEntry{Directory: a.dir, File: filepath.Clean(r.Path(action.source)), Arguments: action.command.Args, Output: action.file}
		if !a.nvcc {
			entry.Arguments = action.compile.EditorArgs(a.stubs)
		}
		text.WriteString(separator)
		if err := encoder.Encode(entry); err != nil {
			return graph.Result{}, err
		}
		separator = ","
	}
	text.WriteString("]\n")
	for _, file := range a.files {
		if err := os.WriteFile(r.Path(file.Path), []byte(file.Text), 0o666); err != nil {
			return graph.Result{}, err
		}
	}
	return graph.Result{}, os.WriteFile(r.Path(layout.CompileDatabase), text.Bytes(), 0o666)
}
