package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/toolchain/internal/includes"
)

// A Recipe compiles any number of sources of one language with the same settings.
type Recipe struct {
	// Note is worth telling the user when a source is really compiled. It may be empty.
	Note string

	toolchain *Toolchain
	compiler  *Compiler // for CUDA, nvcc's host compiler
	language  Language
	start     []string // the command, without what names the source or the object
	tools     string
	env       []string
	variables []string // to add to the environment
	search    includes.Search
	reach     reach
	seeded    bool          // the compiler would otherwise put a random number into the object
	device    *deviceRecipe // for CUDA
}

// compileVariables are read by host compilers.
var compileVariables = slices.Concat(searchVariables, includeVariables, []string{"SOURCE_DATE_EPOCH"})

// Recipe prepares to compile. It fails, before anything is compiled, if the tools cannot do what the settings ask.
func (t *Toolchain) Recipe(ctx context.Context, language Language, s Settings) (*Recipe, error) {
	prepare := t.hostRecipe
	switch language {
	case C, CXX:
	case CUDA:
		prepare = t.cudaRecipe
	default:
		return nil, &Error{Cause: fmt.Sprintf("there is no language %q", language)}
	}
	r, err := prepare(ctx, language, &s)
	if err != nil {
		return nil, err
	}
	if err := t.dialect.checkSettings(r.compiler, &s); err != nil {
		return nil, err
	}
	flags := slices.Concat(userFlags(language, &s), appendIf(nil, language == CUDA, s.CUDAFlags...))
	for _, entry := range r.env {
		_, value, _ := strings.Cut(entry, "=")
		flags = append(flags, value)
	}
	r.reach = t.dialect.reachOf(t, r.compiler, flags)
	r.search = r.reach.widen(r.search)
	// GCC's objects for link-time optimisation hold the folder, as debug information does.
	r.reach.located = r.reach.located || s.Debug || r.seeded ||
		slices.ContainsFunc(slices.Concat(r.start, r.env), func(arg string) bool { return strings.Contains(arg, t.finder.options.Dir) })
	r.env = appendIf(r.env, r.reach.located, "PWD="+t.realPath(t.abs(""))+" "+t.finder.options.Dir)
	if r.reach.native {
		r.tools += processor()
	}
	return r, nil
}

func (t *Toolchain) hostRecipe(ctx context.Context, language Language, s *Settings) (*Recipe, error) {
	compiler := t.Host
	if language == C {
		var err error
		if compiler, err = t.cCompiler(ctx); err != nil {
			return nil, err
		}
	}
	if s.LTO && (compiler.Family != t.Host.Family || compiler.facts.ClangCL != t.Host.facts.ClangCL) {
		return nil, &Error{
			Cause: fmt.Sprintf("lto = true cannot join C from %s with C++ from %s", compiler, t.Host),
			Fix:   "use one family of compilers: unset CC and [toolchain] cc, so that the C compiler follows the other",
		}
	}
	p := preprocessorOf(language, s)
	t.dialect.searchFlags(userFlags(language, s), p)
	start := append([]string{compiler.Path}, t.dialect.compileFlags(compiler, language, s)...)
	return &Recipe{
		toolchain: t, compiler: compiler, language: language, start: start, tools: compiler.identity,
		env:    t.finder.env.Only(t.dialect.compileVariables()...),
		search: t.search(compiler, language, p),
		seeded: compiler.Family == GCC && slices.ContainsFunc(start, func(flag string) bool { return strings.HasPrefix(flag, "-flto") }),
	}, nil
}

// Command compiles source into object, whose path must have no character that a shell or nvcc treats specially.
func (r *Recipe) Command(source, object string) (Command, error) {
	command := Command{Tools: r.tools, Env: r.env, Variables: r.variables, Scratch: object + "."}
	if r.language != CUDA {
		command.Args = appendIf(r.toolchain.dialect.compile(r, source, object), r.seeded, "-frandom-seed="+object)
	} else if err := r.completeCUDA(&command, source, object); err != nil {
		return Command{}, err
	}
	return r.toolchain.finish(command, object+"-compile"), nil
}

// Essence returns the arguments of a command less what does not reach its object, such as the object's folder. Equal
// essences, tools, environments and files give equal objects. With false, the command does more than make the object.
func (r *Recipe) Essence(command Command, object string) ([]string, bool) {
	essence, depfile := slices.Clone(command.fullArgs()), depfileOf(object)
	for i, arg := range essence {
		for _, file := range [...]string{object, depfile} {
			if option, ok := strings.CutSuffix(arg, file); ok && !r.reach.located && slices.Contains(outputOptions, option) {
				essence[i] = option + path.Base(file)
			}
		}
	}
	return essence, !r.reach.sideOutputs
}

// outputOptions are what an output's path may be joined to.
var outputOptions = []string{"", "/Fo", "/clang:-MF"}

func depfileOf(object string) string { return object + ".d" }

// Inputs are all that the file system contributed to a compile.
type Inputs struct {
	Read   []string
	Absent []string // a file at one of these paths would have been read, or have changed a __has_include
	// Volatile says that the object may depend on more: on the time, or on a folder that its Essence leaves out.
	Volatile bool
}

// Inputs consumes the dependency file of a compile that succeeded. It is safe for concurrent use.
func (r *Recipe) Inputs(source, object string) (Inputs, error) {
	style := r.toolchain.dialect.listing(r.compiler).style
	if r.language == CUDA {
		style = includes.NVCC
	}
	listed, err := r.readDepfile(depfileOf(object), style)
	if err != nil {
		return Inputs{}, err
	}
	if r.search.Absolute {
		listed = r.toolchain.tracer.Respell(listed, source, r.search)
	}
	return r.inputsOf(r.toolchain.tracer.Trace(listed, style, r.search), object), nil
}

func (r *Recipe) readDepfile(path string, style includes.Style) ([]string, error) {
	text, err := os.ReadFile(r.toolchain.abs(path))
	if err != nil {
		return nil, fmt.Errorf("the compiler did not list the headers that it read: %w", err)
	}
	listed, err := includes.ParseDepfile(string(text), style)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return listed, os.Remove(r.toolchain.abs(path))
}

func (r *Recipe) inputsOf(trace includes.Trace, object string) Inputs {
	t := r.toolchain
	inputs := r.complete(trace)
	if !r.reach.located && !inputs.Volatile {
		// A wrapper around the compiler may have asked for debug information.
		content, _ := os.ReadFile(t.abs(object))
		inputs.Volatile = bytes.Contains(content, []byte(t.finder.options.Dir+"\x00")) && len(t.finder.options.Dir) > 1
	}
	return inputs
}

// GuessInputs returns all that a compile which failed may have read. It is safe for concurrent use.
func (r *Recipe) GuessInputs(source string) Inputs {
	return r.complete(r.toolchain.tracer.Guess(source, r.search))
}

func (r *Recipe) complete(trace includes.Trace) Inputs {
	inputs := Inputs(trace)
	for _, file := range r.reach.files {
		if _, err := os.Stat(r.toolchain.abs(file)); err == nil {
			inputs.Read = append(inputs.Read, file)
		} else {
			inputs.Absent = append(inputs.Absent, file)
		}
	}
	return inputs
}
