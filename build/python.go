package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/toolchain"
)

const (
	pybind11  = "pybind11"
	libtorch  = "torch"
	torchCUDA = "torch::cuda" // the same, but it must have been built with CUDA
)

// pythonNeeds is what the targets that use Python or PyTorch ask of the rest of a build.
type pythonNeeds struct {
	interpreter  string
	torch        toolchain.Torch           // zero if no target uses it, or there is none
	oldABI       map[*manifest.Target]bool // they share a link with a PyTorch that has it
	unfitToolkit error                     // why the toolkit is not one that PyTorch asks for

	torchRead *graph.Step
	copies    map[string]*graph.Step        // by each copy of a package's file, the step that makes it
	copiesOf  map[*manifest.Target][]string // those that a target lists
}

func findBuiltin(builtins []manifest.Builtin, names ...string) (manifest.Builtin, bool) {
	if i := slices.IndexFunc(builtins, func(b manifest.Builtin) bool { return slices.Contains(names, b.Name) }); i >= 0 {
		return builtins[i], true
	}
	return manifest.Builtin{}, false
}

// linkedTorch returns the entry of deps by which a target's link gets PyTorch.
func linkedTorch(target *manifest.Target) (manifest.Builtin, bool) {
	return findBuiltin(deps.Builtins(deps.Linked(target)...), libtorch, torchCUDA)
}

// resolvePython gives the targets the parts of pybind11 and PyTorch that depend on what kind of target uses them.
// It returns those that need a toolkit for PyTorch's CUDA. What is not found is left for their lowering to report.
func (r *resolution) resolvePython(ctx context.Context, runtime manifest.Runtime) (cudaUsers []*manifest.Target) {
	r.pythonNeeds = pythonNeeds{copies: map[string]*graph.Step{}, copiesOf: map[*manifest.Target][]string{}}
	all := deps.Builtins(r.Targets...)
	if _, used := findBuiltin(all, manifest.PythonHeaders, libtorch, torchCUDA); !used {
		return nil
	}
	python, _ := r.tools.Python(ctx)
	r.interpreter = python.Executable
	var users []*manifest.Target
	for _, target := range r.Targets {
		// These go first, so that their headers and symbols win over another copy's.
		add := func(name string, because manifest.Builtin) {
			target.Builtins = slices.Concat([]manifest.Builtin{{Name: name, At: because.At}}, target.Builtins)
		}
		if bindings, ok := findBuiltin(target.Builtins, pybind11); ok && target.Kind == manifest.Python {
			add("pybind11::module", bindings)
		}
		torch, ok := linkedTorch(target)
		if !ok {
			continue
		}
		users = append(users, target)
		r.torch, _ = r.tools.Torch(ctx)
		if _, ok := findBuiltin(target.Builtins, manifest.PythonHeaders, pybind11); ok {
			add("torch::python", torch)
		}
		if r.usesCUDA[target] && r.torch.CUDA.Major > 0 {
			if cudaUsers = append(cudaUsers, target); runtime != manifest.RuntimeNone {
				add("torch::cudart", torch)
			}
		}
	}
	if r.torch.OldABI {
		r.oldABI = sharingLinks(r.Targets, users)
	}
	return cudaUsers
}

// sharingLinks returns some targets, and all that are joined to them by linking in either direction.
func sharingLinks(targets, some []*manifest.Target) map[*manifest.Target]bool {
	neighbours := map[*manifest.Target][]*manifest.Target{}
	for _, target := range targets {
		for _, dep := range target.Deps {
			if deps.IsLibrary(dep) {
				neighbours[target], neighbours[dep] = append(neighbours[target], dep), append(neighbours[dep], target)
			}
		}
	}
	joined := map[*manifest.Target]bool{}
	for queue := slices.Clone(some); len(queue) > 0; queue = queue[1:] {
		if !joined[queue[0]] {
			joined[queue[0]], queue = true, append(queue, neighbours[queue[0]]...)
		}
	}
	return joined
}

func (pl *plan) lowerPython(ctx context.Context, target *manifest.Target, low *lowered) error {
	if pl.oldABI[target] {
		low.defines = append(low.defines, "_GLIBCXX_USE_CXX11_ABI=0")
	}
	if target.Kind == manifest.Python {
		if err := checkModuleName(target.Name); err != nil {
			return placed(err, target.At)
		}
		if _, err := pl.tools.Python(ctx); err != nil {
			return placed(err, target.At)
		}
		if err := pl.lowerPythonFiles(target, low); err != nil {
			return err
		}
	}
	if pl.torch.Version == "" {
		return nil
	}
	torch, ok := linkedTorch(target)
	if ok && target.Kind == manifest.Python {
		low.defines = append(low.defines, "TORCH_EXTENSION_NAME="+moduleName(target), "TORCH_API_INCLUDE_EXTENSION_H")
	}
	if !ok || !pl.usesCUDA[target] || pl.unfitToolkit == nil {
		return nil
	}
	why := Problems(pl.unfitToolkit)[0]
	return placed(&toolchain.Error{
		Cause: fmt.Sprintf("PyTorch %s was built with CUDA %d.%d, so %s needs a toolkit of version %[2]d: %[5]s",
			pl.torch.Version, pl.torch.CUDA.Major, pl.torch.CUDA.Minor, target.Name, why.Cause),
		Fix: fmt.Sprintf("install a PyTorch built with CUDA %d; or run `cudabuild toolkit install %d`, and name no other version in [cuda] or CUDACXX",
			pl.tools.Toolkit().Version.Major, pl.torch.CUDA.Major),
	}, torch.At)
}

// moduleName leaves out the packages.
func moduleName(target *manifest.Target) string {
	return target.Name[strings.LastIndexByte(target.Name, '.')+1:]
}

func checkModuleName(name string) error {
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || part[0] >= '0' && part[0] <= '9' || strings.ContainsFunc(part, func(r rune) bool { return r == '-' || isSpecial(r) }) {
			return &Problem{
				Kind: KindManifest, Severity: SeverityError,
				Cause: fmt.Sprintf("%q cannot name a python target, since that is the name by which it is imported", name),
				Fix:   `use ASCII letters, digits and _, with a dot after each package, as in [target."pkg._core"]`,
			}
		}
	}
	return nil
}

// A readAheadAction does nothing, but makes the graph hash its step's inputs.
type readAheadAction struct{ label }

func (readAheadAction) Key() graph.Key { return graph.Key{} }

func (a readAheadAction) describe() Step { return a.step(nil) }

func (readAheadAction) Run(context.Context, *graph.Runner) (graph.Result, error) {
	return graph.Result{}, nil
}

// readAhead returns the step, if a link has PyTorch, that hashes its huge libraries while the compilers run.
func (pl *plan) readAhead(target *manifest.Target) []*graph.Step {
	torch, ok := linkedTorch(target)
	if !ok {
		return nil
	}
	if pl.torchRead == nil {
		action := readAheadAction{label{action: ActionCheck, target: "PyTorch's libraries"}}
		pl.torchRead = pl.add(&graph.Step{Name: action.name(), Inputs: pl.libraries[torch.Name].Files, Action: action, Quiet: true})
	}
	return []*graph.Step{pl.torchRead}
}
