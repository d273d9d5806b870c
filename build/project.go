// Package build builds the targets of a cudabuild.toml: it resolves them, finds their tools, lowers them to steps and
// runs those. It prints nothing: all that happens is an Event.
package build

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/toolchain"
)

// Options say which project to load, and for what.
type Options struct {
	Dir     string   // the manifest is searched for here and above; empty means the current folder
	Profile string   // empty means release
	Arch    []string // GPU architectures, over the manifest's; each may be a list
	Set     []string // values of options, as name=value
	Env     []string // nil means this process's
	Offline bool     // download nothing
	Log     *zap.Logger
	Events  func(Event) // may be nil
}

// A Project is a root manifest and its members, as they were when loaded. It does one thing at a time.
type Project struct {
	*session
	manifest *manifest.Workspace
	arch     []toolchain.Arch
	watchID  string // set in the copies that Watch loads
	locked   bool   // the folder's lock is held for more than one build
}

// Load reads and checks the manifests. It runs no tool.
func Load(o Options) (*Project, error) {
	root, err := findRoot(o)
	if err != nil {
		return nil, err
	}
	return newSession(o).load(root)
}

func findRoot(o Options) (string, error) { return manifest.Find(cmp.Or(o.Dir, ".")) }

func (s *session) load(root string) (p *Project, err error) {
	o := s.options
	p = &Project{session: s}
	if p.manifest, err = manifest.Load(root, manifest.Options{Set: o.Set, Getenv: s.lookupEnv}); err != nil {
		return nil, err
	}
	origin, lists := "--arch", o.Arch
	if len(lists) == 0 {
		origin, lists = "CUDAARCHS", []string{s.getenv("CUDAARCHS")}
	}
	for name := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return strings.ContainsRune(",; ", r) }) {
		arch, err := toolchain.ParseArch(name)
		if err != nil {
			return nil, usageProblem(origin, err)
		}
		p.arch = append(p.arch, arch)
	}
	return p, nil
}

// Dir returns the absolute folder of the root manifest.
func (p *Project) Dir() string { return p.manifest.Dir }

func (p *Project) abs(path string) string { return absolute(p.Dir(), path) }

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Names are what a command line can name.
type Names struct {
	Targets, Programs, Tests, Profiles, Options []string
}

// Names returns what the manifests declare. It runs no tool.
func (p *Project) Names() Names {
	names := Names{Profiles: p.manifest.Profiles(), Options: p.manifest.OptionNames()}
	for _, target := range p.manifest.Declared() {
		names.Targets = append(names.Targets, target.Name)
		switch target.Kind {
		case manifest.Executable:
			names.Programs = append(names.Programs, target.Name)
		case manifest.Test:
			names.Tests = append(names.Tests, target.Name)
		}
	}
	return names
}

// A Target is one thing that the project makes.
type Target struct {
	Name, Kind string
	File       string   // relative to the project's folder; empty for headers
	Deps       []string // targets, then built-in dependencies
}

// Targets returns the targets, each after its dependencies.
func (p *Project) Targets(ctx context.Context) ([]Target, error) {
	r, err := p.resolve(ctx, false)
	if err != nil {
		return nil, err
	}
	targets := make([]Target, len(r.Targets))
	for i, target := range r.Targets {
		targets[i] = Target{Name: target.Name, Kind: string(target.Kind)}
		if made := r.filesOf(target); len(made) == 1 || target.Image != nil && len(made) > 0 {
			targets[i].File = made[0]
		}
		for _, dep := range target.Deps {
			targets[i].Deps = append(targets[i].Deps, dep.Name)
		}
		targets[i].Deps = append(targets[i].Deps, deps.Names(target.Builtins)...)
	}
	return targets, nil
}

// filesOf returns what a target makes for others, even before it is lowered.
func (r *resolution) filesOf(target *manifest.Target) []string {
	switch file := r.fileOf(target.Kind, target.Name); {
	case target.Image != nil:
		return target.Image.Files
	case target.Generation != nil:
		return target.Generation.Outputs
	case file != "":
		return []string{file}
	}
	return nil
}

// A Program is a target that can be run.
type Program struct {
	Target string
	Path   string // absolute
	// Command starts it, through Wine if it is for Windows and this is not. Env must be added to its environment.
	// A test has the manifest's args and env in them.
	Command, Env []string
	Dir          string // where a test runs; empty for any other program
}

// program takes from the resolved target, if it is given, where its libraries are.
func (p *Project) program(l layout, name string, resolved ...*manifest.Target) Program {
	libDirs := libraryFolders(l.tools, deps.Closure(resolved...))
	for _, part := range deps.Closure(resolved...) {
		for _, dir := range part.LibDirs {
			libDirs = append(libDirs, p.abs(dir))
		}
		for _, lib := range part.Libs {
			if strings.Contains(lib, "/") {
				libDirs = append(libDirs, filepath.Dir(p.abs(lib)))
			}
		}
	}
	program := Program{Target: name, Path: p.abs(l.fileOf(manifest.Executable, name))}
	launch := l.tools.Launch(program.Path, libDirs)
	program.Command, program.Env = launch.Args, launch.Env
	return program
}

// launch is program with what the manifest says of how a test is run.
func (p *Project) launch(l layout, target *manifest.Target) Program {
	program := p.program(l, target.Name, target)
	if target.Kind == manifest.Test {
		program.Command, program.Env = slices.Concat(program.Command, target.Test.Args), slices.Concat(program.Env, target.Test.Env)
		program.Dir = p.abs(target.Dir)
	}
	return program
}

// Program finds an executable or a test. The empty name stands for the only one.
func (p *Project) Program(name string) (Program, error) {
	names := p.Names()
	runnable := slices.Concat(names.Programs, names.Tests)
	if name == "" {
		var err error
		if name, err = p.onlyProgram(names); err != nil {
			return Program{}, err
		}
	}
	if err := p.CheckTargets([]string{name}); err != nil {
		return Program{}, err
	}
	if !slices.Contains(runnable, name) {
		return Program{}, usage(fmt.Sprintf("target %s is not a program", name), problem.Suggest("", runnable))
	}
	tools, err := p.finder().Toolchain(context.Background())
	if err != nil {
		return Program{}, err
	}
	// Only tests have arguments, and only Windows must be told where libraries are. If the targets cannot be resolved, their build says why.
	if tools.System() == "windows" || slices.Contains(names.Tests, name) {
		if r, err := p.resolve(context.Background(), false); err == nil && len(r.present([]string{name})) > 0 {
			return p.launch(r.layout, r.named([]string{name})[0]), nil
		}
	}
	return p.program(layout{profile: p.profile(), tools: tools}, name), nil
}

func (p *Project) onlyProgram(names Names) (string, error) {
	choices := names.Programs
	if len(choices) == 0 {
		choices = names.Tests
	}
	if len(choices) > 1 {
		if r, err := p.resolve(context.Background(), false); err == nil {
			if len(r.present(choices)) == 0 {
				return "", r.refusal(choices)
			}
			if likeliest := r.likeliest(choices); len(likeliest) > 0 {
				choices = likeliest
			}
		}
	}
	switch len(choices) {
	case 0:
		return "", usage("this project has no program to run", "add a target of kind executable")
	case 1:
		return choices[0], nil
	}
	return "", usage("this project has several programs", "name one of: "+strings.Join(choices, ", "))
}

// likeliest returns the programs that are neither left out, nor tools that generate files for one of the others.
func (r *resolution) likeliest(programs []string) []string {
	present := r.present(programs)
	var needed []*manifest.Target
	for _, program := range r.named(present) {
		needed = append(needed, program.Deps...)
	}
	tools := map[string]bool{}
	for _, step := range deps.Closure(needed...) {
		for _, dep := range step.Deps {
			tools[dep.Name] = tools[dep.Name] || step.Generation != nil
		}
	}
	return slices.DeleteFunc(present, func(name string) bool { return tools[name] })
}

func (p *Project) profile() string { return cmp.Or(p.options.Profile, "release") }

// CheckTargets returns a Problem for the first name that is no target's.
func (p *Project) CheckTargets(targets []string) error {
	known := p.Names().Targets
	for _, name := range targets {
		if !slices.Contains(known, name) {
			return usage(fmt.Sprintf("there is no target %q", name), problem.Suggest(name, known))
		}
	}
	return nil
}
