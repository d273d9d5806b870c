package build

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/deps"
	"github.com/cudabuild/cudabuild/build/internal/manifest"
	"github.com/cudabuild/cudabuild/build/internal/packaging"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/internal/lists"
	"github.com/cudabuild/cudabuild/toolchain"
)

// remadeDir, in a profile's folder, is for the files that must be different once they are installed.
const remadeDir = "install"

func (in *installation) addSteps(ctx context.Context) (err error) {
	in.options.NoCheck = true // these steps link nothing that the others have not
	for _, target := range in.targets {
		switch target.Kind {
		case manifest.Headers, manifest.Image:
		case manifest.Static:
			err = in.addDeviceLinkedArchive(ctx, target)
		default:
			err = in.relink(ctx, target)
		}
		if err != nil {
			return err
		}
	}
	in.graph, err = graph.New(in.steps)
	return err
}

func (in *installation) remadeFileOf(target *manifest.Target) string {
	return in.workFile(path.Join(remadeDir, plainName(target.Name), path.Base(in.lowered[target].file)))
}

// relink links a target again if its run paths would not do in an installation.
func (in *installation) relink(ctx context.Context, target *manifest.Target) error {
	if in.forWindows() {
		return nil
	}
	low := in.lowered[target]
	link, err := in.linkOf(ctx, target, low)
	if err != nil {
		return err
	}
	destination, err := in.destinationOf(ctx, target, low.file)
	if err != nil {
		return err
	}
	in.noteProjectPaths(target, link.Flags, false)
	device, err := in.deviceLinkFor(ctx, target, link)
	if err != nil || !in.leaveProject(target, &link, destination) {
		return err
	}
	if link.Output, link.DeviceLinked = in.remadeFileOf(target), len(device.Groups) > 0; link.DeviceLinked {
		link.Objects = append(link.Objects, in.deviceLinkOf(target))
	}
	command, err := in.tools.Link(ctx, link)
	if err != nil {
		return placed(err, target.At)
	}
	_, step := in.addLink(target, label{action: ActionLink, target: target.Name, file: link.Output}, command, slices.Concat(link.Objects, link.LibraryFiles), "")
	step.After = append(step.After, low.final)
	in.goals, in.remade[target] = append(in.goals, step), link.Output
	return nil
}

// leaveProject turns a link's ways into the project into one to the installed libraries, and reports any change.
func (in *installation) leaveProject(target *manifest.Target, link *toolchain.Link, destination string) (changed bool) {
	toLibraries, _ := filepath.Rel(path.Dir(destination), packaging.LibDir)
	copied := in.prebuiltDirs(deps.Linked(target))
	moved := func(dirs []string) (kept []string) {
		for _, dir := range dirs {
			whole := filepath.Clean(absolute(in.project.abs(path.Dir(link.Output)), dir))
			if slices.Contains(copied, whole) || isBelow(in.project.abs(path.Join(outDir, in.profile)), whole) {
				// The linker must still find what those libraries need.
				dir, link.Flags = toLibraries, append(link.Flags, "-Xlinker", "-rpath-link="+whole)
			}
			in.noteProjectPaths(target, []string{dir}, true)
			kept = lists.AppendNew(kept, dir)
		}
		changed = changed || !slices.Equal(kept, dirs)
		return kept
	}
	// By its path, a library that has no name inside would be loaded from that path.
	byName := func(lib string) bool {
		if filepath.IsAbs(lib) && isSharedObject(lib) && slices.Contains(copied, filepath.Dir(lib)) {
			link.LibDirs, changed = lists.AppendNew(link.LibDirs, path.Dir(lib)), true
			return true
		}
		return false
	}
	link.RunPaths = moved(link.RunPaths)
	for i := range link.External {
		library := &link.External[i]
		library.RunPaths, library.Files = moved(library.RunPaths), renamed(library.Files, "-l:", byName)
	}
	link.Libs = renamed(link.Libs, ":", byName)
	return changed
}

// renamed returns a copy of the files in which those chosen have only a prefix and their base name.
func renamed(libs []string, prefix string, chosen func(string) bool) []string {
	libs = slices.Clone(libs)
	for i, lib := range libs {
		if chosen(lib) {
			libs[i] = prefix + path.Base(lib)
		}
	}
	return libs
}

// noteProjectPaths tells of words that lead into the project and cannot be changed. Unless all count, only run paths do.
func (in *installation) noteProjectPaths(target *manifest.Target, flags []string, all bool) {
	for i, flag := range flags {
		loads := strings.Contains(flag, "rpath") || i > 0 && strings.HasSuffix(flags[i-1], "rpath")
		if strings.Contains(filepath.ToSlash(flag)+"/", filepath.ToSlash(in.project.Dir())+"/") && (all || loads) {
			in.project.note(fmt.Sprintf("the installed %s still refers to the project's folder, through %s", target.Name, flag))
		}
	}
}

// deviceLinkedExtension hides an archive from nvlink, which would leave out all the code that it has linked already.
const deviceLinkedExtension = ".dlink"

// A deviceLinkedArchive is a static library's twin with one more member: the device link of its relocatable code. A linker
// takes that only if the user has made no device link, so the two together serve users with and without nvcc.
type deviceLinkedArchive struct {
	target *manifest.Target
	step   *graph.Step
}

func (in *installation) addDeviceLinkedArchive(ctx context.Context, target *manifest.Target) error {
	low := in.lowered[target]
	if len(low.device.Objects) == 0 {
		return nil
	}
	host, err := in.linkOf(ctx, target, low)
	if err != nil {
		return err
	}
	link, err := in.deviceLinkFor(ctx, target, host)
	if err != nil {
		return err
	}
	object, err := in.lowerDeviceLink(ctx, target, link)
	if err != nil {
		return err
	}
	archive := toolchain.Archive{Output: in.remadeFileOf(target), Objects: append([]string{object}, low.objects...), LTO: usesLTO(target)}
	command, err := in.tools.Archive(ctx, archive)
	if err != nil {
		return err
	}
	action := newCommandAction(label{action: ActionArchive, target: target.Name, file: archive.Output}, command)
	step := in.add(&graph.Step{Name: action.name(), Inputs: archive.Objects, Outputs: []string{archive.Output}, Action: &action})
	in.optional = append(in.optional, deviceLinkedArchive{target, step})
	return nil
}

// linkDeviceCode runs apart from the build, and unseen, since a library may well leave device functions to its users.
func (in *installation) linkDeviceCode(ctx context.Context) error {
	for _, archive := range in.optional {
		var refusal string
		quiet := newSession(Options{Events: func(e Event) {
			if e.Step != nil && e.Step.Status == StatusFailed {
				refusal, _, _ = strings.Cut(e.Step.Output+e.Step.Failure, "\n")
			}
		}})
		in.goals = []*graph.Step{archive.step}
		summary, err := in.execute(ctx, newReporter(quiet), nil)
		if err != nil {
			return err
		}
		if summary.OK {
			in.twins[archive.target] = archive.step.Outputs[0]
		} else {
			in.project.note(fmt.Sprintf("the users of %s must make a device link with nvcc, since its device code does not link alone: %s", archive.target.Name, refusal))
		}
	}
	return nil
}
