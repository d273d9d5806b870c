// Package toolchain finds or installs compilers and CUDA toolkits, and turns settings into their command lines.
// It runs no build step, and knows nothing of manifests or graphs.
package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/internal/process"
	"github.com/cudabuild/cudabuild/toolchain/internal/environ"
	"github.com/cudabuild/cudabuild/toolchain/internal/includes"
	"github.com/cudabuild/cudabuild/toolchain/internal/probe"
)

// Options say which tools are wanted. CXX, CC and CUDAHOSTCXX in Env win over the compilers named here.
type Options struct {
	CXX, CC  string   // a name on PATH or a path; empty for the default
	Linker   string   // "ld", "gold", "lld", "mold", "link" or "lld-link"; empty for the compiler's own choice
	Qt       string   // a range of versions, or a qmake by name or path; empty for the newest that is found
	Python   string   // the interpreter, by name or path; empty for the default
	Dir      string   // the absolute folder where commands will run
	CacheDir string   // the absolute folder that keeps probes and installed toolkits
	Env      []string // nil means this process's
	Log      *zap.Logger
	Note     func(text string) // may be nil
}

// A Finder looks for tools. What it learns by running them is remembered in the cache folder until they change.
type Finder struct {
	options  Options
	env      environ.Environ
	probes   probe.Cache
	programs []string
	studio   visualStudio
}

// NewFinder returns a Finder. It looks at nothing yet.
func NewFinder(o Options) *Finder {
	if o.Env == nil {
		o.Env = os.Environ()
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	o.Log = cmp.Or(o.Log, zap.NewNop())
	// With that variable, which Visual Studio sets for what it starts, cl would send its messages there.
	f := &Finder{options: o, env: environ.Environ(o.Env).Without("VS_UNICODE_OUTPUT")}
	f.probes = probe.Cache{Dir: filepath.Join(o.CacheDir, "probes"), Env: o.Env, Log: o.Log, Seen: func(path string) {
		f.programs = lists.AppendNew(f.programs, path)
	}}
	return f
}

// Programs returns the files of the tools found so far. If one changes, the tools must be found again.
func (t *Toolchain) Programs() []string { return t.finder.programs }

// ask runs a tool to learn something, in English and without the flags that the environment adds to real compiles.
func (f *Finder) ask(ctx context.Context, args ...string) (string, error) {
	env := append(f.env.Without("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"), "LC_ALL=C")
	output, err := process.Run(ctx, args, "", env)
	text := strings.TrimSpace(strings.ReplaceAll(string(output), "\r\n", "\n"))
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, text[strings.LastIndexByte(text, '\n')+1:])
	}
	return text, err
}

// A Toolchain is the tools of one build. Neither it nor its recipes can make commands concurrently.
type Toolchain struct {
	Host    *Compiler // compiles C++, links, and is nvcc's host compiler
	Toolkit *Toolkit  // the caller sets it before asking for anything that needs CUDA
	CRT     CRT       // the caller sets it before asking for any command

	finder   *Finder
	dialect  dialect
	tracer   *includes.Tracer
	realDirs map[string]string

	// Found on first use, so that a project pays only for the tools it needs.
	c, cudaHost *Compiler
	linkTools   *linkTools
	native      *nativeCode
	hostFits    bool
	qt          *qtInstallation
	python      *interpreter
}

// Toolchain finds the host compiler.
func (f *Finder) Toolchain(ctx context.Context) (*Toolchain, error) {
	if err := f.enterStudio(ctx); err != nil {
		return nil, err
	}
	host, err := f.compiler(ctx, CXX, f.hostChoice())
	if err != nil {
		return nil, err
	}
	t := &Toolchain{Host: host, finder: f, realDirs: map[string]string{}, tracer: &includes.Tracer{Dir: f.options.Dir}}
	t.dialect = host.Family.dialect(&t.CRT)
	return t, nil
}

// System returns the one that the tools build for: "linux" or "windows".
func (t *Toolchain) System() string { return t.dialect.system() }

// Env returns the environment that the commands must run in: that of the Options, and Visual Studio's if it was found.
func (t *Toolchain) Env() []string { return t.finder.env }
