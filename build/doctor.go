package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/toolchain"
)

// A Finding is one thing that Doctor looked at.
type Finding struct {
	Topic, Text string
	Problem     *Problem // nil if all is well
}

// Doctor says which tools a build would use, and what stands in its way. It needs no manifest and builds nothing.
func Doctor(ctx context.Context, o Options) []Finding {
	p, found, err := loadIfAny(o)
	d := &doctor{}
	if found || err != nil {
		d.add("project", p.Dir(), err)
	}
	finder := p.finder()
	tools, err := finder.Toolchain(ctx)
	if err != nil {
		d.add("compiler", "", err)
		return d.findings
	}
	toolkit, noToolkit := finder.Toolkit(ctx, toolchain.ToolkitNeed{Version: p.manifest.CUDA.Version})
	err = tools.UseToolkit(ctx, toolkit)
	d.add("compiler", tools.Host().String(), err)
	linker, err := tools.Linker(ctx)
	d.add("linker", linker, err)

	if noToolkit != nil {
		d.warn("toolkit", "none", noToolkit)
	}
	var pl *plan
	if found {
		if pl, err = p.plan(ctx, Request{DryRun: true}); err != nil {
			d.add("targets", "", err)
		} else if pl.tools.Toolkit() != nil {
			tools = pl.tools
		}
	}
	if k := tools.Toolkit(); k != nil {
		_, err := tools.Recipe(ctx, toolchain.CUDA, toolchain.Settings{})
		d.warn("toolkit", fmt.Sprintf("CUDA %s in %s (from %s)", k.Version, k.Root, k.Origin), err)
	}
	d.examineGPU(ctx, finder, tools.Toolkit())
	if pl != nil && (pl.tools.Toolkit() != nil || !p.manifest.CUDA.Install) {
		d.examineTargets(pl)
	}
	d.add("cache", p.cacheDir(p.Dir()), nil)
	d.examineRemote(ctx, p.session)
	return d.findings
}

type doctor struct {
	findings []Finding
}

func (d *doctor) add(topic, text string, err error) {
	if err == nil {
		d.findings = append(d.findings, Finding{Topic: topic, Text: text})
	}
	for _, p := range Problems(err) {
		// Of a warning and an error with one cause, the error comes later and stays.
		for i, earlier := range d.findings {
			if earlier.Problem != nil && earlier.Problem.Cause == p.Cause {
				d.findings[i].Problem, p = p, nil
				break
			}
		}
		if p != nil {
			d.findings = append(d.findings, Finding{Topic: topic, Text: text, Problem: p})
		}
	}
}

// warn is for a fault that stops only some projects.
func (d *doctor) warn(topic, text string, err error) {
	if err != nil {
		warning := *Problems(err)[0]
		warning.Severity = SeverityWarning
		err = &warning
	}
	d.add(topic, text, err)
}

func (d *doctor) examineGPU(ctx context.Context, finder *toolchain.Finder, toolkit *toolchain.Toolkit) {
	gpus, err := finder.GPUs(ctx, toolkit)
	if len(gpus) == 0 {
		d.add("GPU", "none: programs build here, but their kernels cannot run", err)
		return
	}
	var names []string
	for _, gpu := range gpus {
		names = append(names, "sm_"+gpu.String())
	}
	d.add("GPU", strings.Join(names, ", "), nil)
	driver, ok := finder.DriverVersion(ctx)
	if !ok {
		return
	}
	if toolkit != nil && toolkit.Version.Major > driver.Major {
		err = &toolchain.Error{
			Cause: fmt.Sprintf("the driver cannot run programs built with CUDA %s", toolkit.Version),
			Fix:   fmt.Sprintf(`update the driver, or set [cuda] version = "%d"`, driver.Major),
		}
	}
	d.warn("driver", fmt.Sprintf("runs CUDA up to %d.%d", driver.Major, driver.Minor), err)
}

func (d *doctor) examineTargets(pl *plan) {
	var errs []error
	for _, target := range pl.Targets {
		if err := pl.lowered[target].err; err != nil && !slices.Contains(errs, err) {
			errs = append(errs, err)
			d.add("target "+target.Name, "cannot be built", err)
		}
	}
	if len(errs) == 0 {
		d.add("targets", fmt.Sprintf("%d, and the tools for all of them", len(pl.Targets)), nil)
	}
}
