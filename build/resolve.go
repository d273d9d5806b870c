package build

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

// A resolution is the targets for one build, and the tools to build them.
type resolution struct {
	*manifest.Resolution
	layout
	pythonNeeds
	usesCUDA  map[*manifest.Target]bool
	noToolkit error // why the tools have no toolkit, if a target needs it
}

// resolve finds the tools and resolves the targets. With mayInstall, it installs the toolkit that the wanted
// targets lack, if the manifest allows that. No names means all targets.
func (p *Project) resolve(ctx context.Context, mayInstall bool, wanted ...string) (*resolution, error) {
	finder := p.finder()
	tools, err := finder.Toolchain(ctx)
	if err != nil {
		return nil, placed(err, p.manifestPlace(p.manifest.Toolchain.CXXAt, "CXX", "CUDAHOSTCXX"))
	}
	r := &resolution{layout: layout{profile: p.profile(), tools: tools}}
	r.pythonModule = func(name string) string {
		python, err := tools.Python(ctx)
		if err != nil {
			return "" // the target's own lowering says why there is none
		}
		return "python/" + strings.ReplaceAll(name, ".", "/") + python.ModuleSuffix
	}
	install := mayInstall && p.manifest.CUDA.Install
	need := toolchain.ToolkitNeed{Version: p.manifest.CUDA.Version}

	// Conditions may ask about the toolkit, whose choice depends on the libraries that the targets turn out to name.
	consulted := false
	target := manifest.Context{
		Profile: r.profile, OS: tools.System(), Compiler: string(tools.Host().Family), Arch: p.arch, Builtins: deps.BuiltinNames(),
		CUDA: func() (manifest.Toolkit, bool) {
			if consulted = true; tools.Toolkit() == nil {
				toolkit, err := p.toolkit(ctx, finder, need, install)
				r.noToolkit = cmp.Or(err, tools.UseToolkit(ctx, toolkit))
			}
			if tools.Toolkit() == nil {
				return manifest.Toolkit{}, false
			}
			return manifest.Toolkit{Version: tools.Toolkit().Version, Root: tools.Toolkit().Root}, true
		},
	}
	target.Output = r.outputOf
	target.Find = func(name string) error {
		if strings.HasPrefix(name, "cuda::") {
			if _, ok := target.CUDA(); !ok {
				return r.noToolkit
			}
		}
		_, err := tools.Library(ctx, name)
		return err
	}
	var tried []string
	for {
		r.Resolution, err = p.resolveWithOneQt(ctx, tools, target)
		if consulted && r.noToolkit != nil && !errors.Is(r.noToolkit, toolchain.ErrNoToolkit) {
			return nil, r.noToolkit
		}
		if err != nil {
			return nil, err
		}
		tools.UseCRT(toolchain.CRT{Static: p.manifest.Toolchain.StaticCRT, Debug: r.Debug})
		r.usesCUDA = deps.UsingCUDA(r.Targets)
		besideTorch := r.resolvePython(ctx, p.manifest.CUDA.Runtime)
		if len(r.usesCUDA) == 0 {
			return r, ctx.Err()
		}
		assumed := tools.Toolkit()
		need.Libraries = lists.AppendNew(need.Libraries, deps.Names(deps.CUDALibraries(r.Targets...))...)
		var installFor []*manifest.Target
		if install {
			installFor = deps.Closure(r.named(wanted)...)
		}
		chosen := p.chooseToolkit(ctx, finder, r, need, besideTorch, installFor)
		err = tools.UseToolkit(ctx, chosen)
		if err != nil || assumed == nil || chosen == nil || chosen.Root == assumed.Root || slices.Contains(tried, chosen.Root) {
			return r, cmp.Or(err, ctx.Err())
		}
		tried = append(tried, chosen.Root)
	}
}

// chooseToolkit prefers one that fits PyTorch. Without one, the targets that do not use PyTorch still get theirs.
func (p *Project) chooseToolkit(ctx context.Context, finder *toolchain.Finder, r *resolution, need toolchain.ToolkitNeed, besideTorch, installFor []*manifest.Target) (toolkit *toolchain.Toolkit) {
	if len(besideTorch) > 0 {
		fitting := toolchain.ToolkitNeed{Version: need.Version.And(r.torch.Toolkits()), Libraries: need.Libraries}
		install := slices.ContainsFunc(installFor, func(t *manifest.Target) bool { return slices.Contains(besideTorch, t) })
		if toolkit, r.unfitToolkit = p.toolkit(ctx, finder, fitting, install); r.unfitToolkit == nil {
			r.noToolkit = nil
			return toolkit
		}
	}
	install := slices.ContainsFunc(installFor, func(t *manifest.Target) bool { return r.usesCUDA[t] && !slices.Contains(besideTorch, t) })
	if toolkit, r.noToolkit = p.toolkit(ctx, finder, need, install); r.noToolkit != nil && !install {
		r.noToolkit = cmp.Or(r.unfitToolkit, r.noToolkit)
	}
	return toolkit
}

// manifestPlace returns the place of a setting, unless one of the variables overrides it.
func (p *Project) manifestPlace(at problem.Place, variables ...string) problem.Place {
	if slices.ContainsFunc(variables, func(name string) bool { return p.getenv(name) != "" }) {
		return problem.Place{}
	}
	return at
}

// toolkit finds the best toolkit, or installs one if that meets the need better.
func (p *Project) toolkit(ctx context.Context, finder *toolchain.Finder, need toolchain.ToolkitNeed, install bool) (*toolchain.Toolkit, error) {
	toolkit, err := finder.Toolkit(ctx, need)
	lacking := errors.Is(err, toolchain.ErrNoToolkit) || err == nil && p.getenv("CUDACXX") == "" && !toolkit.HasLibraries(need.Libraries)
	if lacking && install {
		return p.install(ctx, finder, need)
	}
	return toolkit, err
}

// named returns the targets of these names, or all if there are none.
func (r *resolution) named(names []string) []*manifest.Target {
	if len(names) == 0 {
		return r.Targets
	}
	return slices.DeleteFunc(slices.Clone(r.Targets), func(t *manifest.Target) bool { return !slices.Contains(names, t.Name) })
}
