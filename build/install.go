package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/packaging"
	"github.com/cudabuild/cudabuild/build/internal/placing"
)

// An InstallRequest says what to install, and where.
type InstallRequest struct {
	Request
	Prefix  string // a relative one starts at the current folder
	DestDir string // if not empty, the prefix is made below it
}

// Install builds the targets and copies them below the prefix, with what they need to run and to be used.
// Each file has an Installed event. The error is as for Build, or says why nothing could be copied.
func (p *Project) Install(ctx context.Context, o InstallRequest) (Summary, error) {
	r := newReporter(p.session)
	in, err := p.planInstallation(ctx, o)
	if err != nil {
		return Summary{}, err
	}
	if !o.DryRun {
		// Until the copies are made, or another build could replace what they are made from.
		unlock, err := p.lock(ctx)
		if err != nil {
			return Summary{}, err
		}
		p.locked = true
		defer func() { p.locked = false; unlock() }()
	}
	summary, err := in.execute(ctx, r, nil)
	if err == nil && summary.OK {
		err = in.finish(ctx)
		summary.OK, summary.Interrupted, summary.Duration = err == nil, errors.Is(err, context.Canceled), time.Since(r.began)
	}
	return p.summarized(summary, err)
}

// An installation is a plan with further steps, and the files that it gives.
type installation struct {
	*plan
	root     string
	targets  []*manifest.Target          // whose files are installed
	offered  []*manifest.Target          // the libraries among them that also get headers and descriptions
	remade   map[*manifest.Target]string // files that stand in for the targets' own
	twins    map[*manifest.Target]string // the deviceLinkedArchives that could be made
	optional []deviceLinkedArchive
	files    []placing.File
}

func (p *Project) planInstallation(ctx context.Context, o InstallRequest) (*installation, error) {
	if o.Prefix == "" {
		return nil, usage("install needs a prefix", "name the folder, as in: cudabuild install --prefix /usr/local")
	}
	root, err := filepath.Abs(o.Prefix)
	if err == nil && o.DestDir != "" {
		root, err = filepath.Abs(filepath.Join(o.DestDir, root[len(filepath.VolumeName(root)):]))
	}
	if err = cmp.Or(err, p.CheckTargets(o.Targets)); err != nil {
		return nil, err
	}
	pl, err := p.plan(ctx, o.Request)
	if err != nil {
		return nil, err
	}
	in := &installation{plan: pl, root: root, remade: map[*manifest.Target]string{}, twins: map[*manifest.Target]string{}}
	if err := in.choose(); err != nil {
		return nil, err
	}
	var names []string
	for _, target := range in.targets {
		names = append(names, target.Name)
	}
	if _, err := pl.wanted(append(names, o.Targets...)); err != nil {
		return nil, err
	}
	pl.goals = append(buildGoals(pl, in.targets), pl.database)
	return in, in.addSteps(ctx)
}

// choose settles which targets are installed.
func (in *installation) choose() error {
	for _, target := range in.named(in.options.Targets) {
		switch {
		case isInstallable(target):
			in.offer(target)
		case len(in.options.Targets) > 0:
			p := usage(fmt.Sprintf("the %s target %s is not for installing", target.Kind, target.Name), "set install = true on it, or leave it out")
			p.At = target.At
			return p
		}
	}
	if len(in.Targets) == 0 {
		_, err := in.wanted(in.options.Targets) // says why all are left out
		return err
	}
	if len(in.targets)+len(in.options.Targets) == 0 {
		return usage("this project has nothing to install", "set install = true on a target")
	}
	return nil
}

func isInstallable(target *manifest.Target) bool {
	return target.Install && target.Kind != manifest.Generator
}

// offer installs a target for others to use. A library's users need its public libraries too, and all that they link.
func (in *installation) offer(target *manifest.Target) {
	if in.take(target); !deps.IsLibrary(target) || slices.Contains(in.offered, target) {
		return
	}
	in.offered = append(in.offered, target)
	for _, part := range linkedByUsers(target) {
		in.take(part)
	}
	for _, dep := range target.Public.Deps {
		if deps.IsLibrary(dep) {
			in.offer(dep)
		}
	}
}

// take installs a target's file, and what that loads or starts.
func (in *installation) take(target *manifest.Target) {
	if slices.Contains(in.targets, target) {
		return
	}
	in.targets = append(in.targets, target)
	for _, part := range deps.Linked(target) {
		for _, dep := range part.Deps {
			if dep.Kind == manifest.Shared || !deps.IsLibrary(dep) && isInstallable(dep) {
				in.take(dep)
			}
		}
	}
}

// finish runs after the build, which may have written headers and libraries.
func (in *installation) finish(ctx context.Context) error {
	if err := cmp.Or(in.linkDeviceCode(ctx), in.gather(ctx)); err != nil {
		return err
	}
	all, err := placing.Distinct(in.files)
	if err != nil {
		return usage(strings.ReplaceAll(err.Error(), in.project.Dir()+string(filepath.Separator), ""), "rename one of them, or set install = false on a target")
	}
	var events []Event
	var changed []placing.File
	for _, f := range all {
		installed := &Installed{Target: f.Owner, File: filepath.Join(in.root, f.Path), Changed: !f.IsIn(in.root)}
		if events = append(events, Event{Installed: installed}); installed.Changed {
			changed = append(changed, f)
		}
	}
	if !in.options.DryRun {
		if err := placing.Place(ctx, in.root, changed); err != nil {
			return in.unwritable(err)
		}
	}
	for _, event := range events {
		in.project.emit(event)
	}
	return nil
}

func (in *installation) unwritable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	p := &Problem{Kind: KindSystem, Severity: SeverityError, Cause: fmt.Sprintf("cannot install into %s: %v", in.root, err)}
	if errors.Is(err, fs.ErrPermission) {
		p.Fix = "choose a --prefix that you may write, or install below a DESTDIR and copy from there"
	}
	return p
}

func (in *installation) gather(ctx context.Context) error {
	for _, target := range in.targets {
		if err := in.addProducts(ctx, target); err != nil {
			return err
		}
		in.addPrebuilt(target)
	}
	for _, target := range in.offered {
		if err := in.addHeaders(target); err != nil {
			return err
		}
	}
	return in.addDescriptions(ctx)
}

func (in *installation) addFile(owner *manifest.Target, source, destination string, executable bool) {
	in.files = append(in.files, placing.File{Path: destination, Source: in.project.abs(source), Executable: executable, Owner: owner.Name})
}

func (in *installation) addProducts(ctx context.Context, target *manifest.Target) error {
	low := in.lowered[target]
	switch target.Kind {
	case manifest.Headers:
	case manifest.Image:
		for _, image := range low.images {
			in.addFile(target, image, path.Join(packaging.DataDir, packaging.Name(in.project.manifest.Name), path.Base(image)), false)
		}
	default:
		for _, file := range append([]string{low.file}, in.copiesOf[target]...) {
			destination, err := in.destinationOf(ctx, target, file)
			if err != nil {
				return err
			}
			if file == low.file {
				in.addFile(target, cmp.Or(in.remade[target], file), destination, target.Kind != manifest.Static)
			} else {
				in.addFile(target, file, destination, false)
			}
		}
	}
	return nil
}

func (in *installation) destinationOf(ctx context.Context, target *manifest.Target, output string) (string, error) {
	file := in.belowPrefix(output)
	if target.Kind != manifest.Python {
		return file, nil
	}
	python, err := in.tools.Python(ctx)
	_, module, _ := strings.Cut(file, "/")
	return path.Join(python.SiteDir, module), placed(err, target.At)
}

// belowPrefix returns an output's path in an installation, which is laid out as a profile's folder is.
func (in *installation) belowPrefix(output string) string {
	return strings.TrimPrefix(output, outDir+"/"+in.profile+"/")
}

func (in *installation) forWindows() bool { return in.tools.System() == "windows" }

// owns reports whether a path is among the project's files, which an installation must do without. The toolkit is not,
// wherever it lies.
func (in *installation) owns(file string) bool {
	if kit := in.tools.Toolkit(); kit != nil && isBelow(kit.Root, in.project.abs(file)) && !isBelow(kit.Root, in.project.Dir()) {
		return false
	}
	return !filepath.IsAbs(file) || isBelow(in.project.Dir(), file)
}

func isBelow(dir, file string) bool {
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}
