package resolve

import (
	"context"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/toolchain"
)

// PythonNeeds is what the targets that use Python or PyTorch ask of the rest of a build.
type PythonNeeds struct {
	Interpreter  string
	Torch        toolchain.Torch           // zero if no target uses it, or there is none
	OldABI       map[*manifest.Target]bool // they share a link with a PyTorch that has it
	UnfitToolkit error                     // why the toolkit is not one that PyTorch asks for
}

// pythonModule is layout.Layout.PythonModule.
func pythonModule(ctx context.Context, tools *toolchain.Toolchain, name string) string {
	python, err := tools.Python(ctx)
	if err != nil {
		return "" // the target's own lowering says why there is none
	}
	return "python/" + strings.ReplaceAll(name, ".", "/") + python.ModuleSuffix
}

// resolvePython gives the targets the parts of pybind11 and PyTorch that depend on what kind of target uses them.
// It returns those that need a toolkit for PyTorch's CUDA. What is not found is left for their lowering to report.
func (r *Resolution) resolvePython(ctx context.Context, runtime manifest.Runtime) (cudaUsers []*manifest.Target) {
	r.PythonNeeds = PythonNeeds{}
	all := deps.Builtins(r.Targets...)
	if _, used := deps.FindBuiltin(all, manifest.PythonHeaders, deps.Torch, deps.TorchCUDA); !used {
		return nil
	}
	python, _ := r.Tools.Python(ctx)
	r.Interpreter = python.Executable
	var users []*manifest.Target
	for _, target := range r.Targets {
		// These go first, so that their headers and symbols win over another copy's.
		add := func(name string, because manifest.Builtin) {
			target.Builtins = slices.Concat([]manifest.Builtin{{Name: name, At: because.At}}, target.Builtins)
		}
		if bindings, ok := deps.FindBuiltin(target.Builtins, deps.Pybind11); ok && target.Kind == manifest.Python {
			add("pybind11::module", bindings)
		}
		torch, ok := deps.LinkedTorch(target)
		if !ok {
			continue
		}
		users = append(users, target)
		r.Torch, _ = r.Tools.Torch(ctx)
		if _, ok := deps.FindBuiltin(target.Builtins, manifest.PythonHeaders, deps.Pybind11); ok {
			add("torch::python", torch)
		}
		if r.UsesCUDA[target] && r.Torch.CUDA.Major > 0 {
			if cudaUsers = append(cudaUsers, target); runtime != manifest.RuntimeNone {
				add("torch::cudart", torch)
			}
		}
	}
	if r.Torch.OldABI {
		r.OldABI = sharingLinks(r.Targets, users)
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
