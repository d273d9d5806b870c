package build

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

// A Toolkit is an installed CUDA toolkit.
type Toolkit struct {
	Version    string
	Root, NVCC string
	Origin     string // how it was found, such as "PATH"
}

func toolkitOf(k *toolchain.Toolkit) Toolkit {
	return Toolkit{Version: k.Version.String(), Root: k.Root, NVCC: k.NVCC, Origin: k.Origin}
}

// loadIfAny returns the project around o.Dir, or one with an empty manifest if there is none or it is wrong.
func loadIfAny(o Options) (p *Project, found bool, err error) {
	dir, _ := filepath.Abs(cmp.Or(o.Dir, "."))
	if _, missing := manifest.Find(dir); missing == nil {
		if p, err = Load(o); err == nil {
			return p, true, nil
		}
	}
	return &Project{session: newSession(o), manifest: &manifest.Workspace{Dir: dir}}, false, err
}

// Toolkits returns the toolkits that work, in the order in which a build considers them.
func Toolkits(ctx context.Context, o Options) []Toolkit {
	p, _, _ := loadIfAny(o)
	var toolkits []Toolkit
	for toolkit, err := range p.finder().Toolkits(ctx) {
		if err == nil {
			toolkits = append(toolkits, toolkitOf(toolkit))
		}
	}
	return toolkits
}

// InstallOptions say which toolkit to install.
type InstallOptions struct {
	Options
	Version   string   // a range; empty means the manifest's, or else the newest
	Libraries []string // such as "cublas" or "cuda::cublas", besides those that the manifest names
}

// InstallToolkit puts a toolkit into the user's cache folder, where every project finds it.
func InstallToolkit(ctx context.Context, o InstallOptions) (Toolkit, error) {
	p, found, err := loadIfAny(o.Options)
	if err != nil {
		return Toolkit{}, err
	}
	need := toolchain.ToolkitNeed{Version: p.manifest.CUDA.Version}
	if o.Version != "" {
		if need.Version, err = toolchain.ParseVersionRange(o.Version); err != nil {
			return Toolkit{}, usageProblem("toolkit install", err)
		}
	}
	for _, name := range o.Libraries {
		name = strings.TrimPrefix(name, "cuda::")
		if closest, _ := problem.Closest(name, toolchain.CUDALibraries()); closest != name {
			return Toolkit{}, usage("there is no library cuda::"+name, problem.Suggest(name, toolchain.CUDALibraries()))
		}
		need.Libraries = lists.AppendNew(need.Libraries, name)
	}
	if found {
		// A manifest that cannot be resolved without a toolkit still gets one.
		if r, err := p.resolve(ctx, false); err == nil {
			need.Libraries = lists.AppendNew(need.Libraries, deps.Names(deps.CUDALibraries(r.Targets...))...)
			if o.Version == "" {
				need.Version = need.Version.And(r.torch.Toolkits())
			}
		}
	}
	toolkit, err := p.install(ctx, p.finder(), need)
	if err != nil {
		return Toolkit{}, err
	}
	return toolkitOf(toolkit), nil
}

func (s *session) install(ctx context.Context, finder *toolchain.Finder, need toolchain.ToolkitNeed) (*toolchain.Toolkit, error) {
	if s.options.Offline {
		return nil, &toolchain.Error{
			Cause: "a CUDA toolkit or one of its libraries must be downloaded, and --offline forbids that",
			Fix:   "run once without --offline, or set CUDA_HOME to a toolkit",
		}
	}
	toolkit, err := finder.Install(ctx, toolchain.InstallOptions{Need: need, Progress: func(what string, done, total int64) {
		s.emit(Event{Transfer: &Transfer{What: what, Done: done, Total: total}})
	}})
	if fault := (*toolchain.Error)(nil); err != nil && ctx.Err() == nil && !errors.As(err, &fault) {
		err = &toolchain.Error{Cause: "installing a CUDA toolkit failed: " + err.Error()}
	}
	return toolkit, err
}
