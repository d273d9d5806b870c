package toolchain

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// nvccHost is the host compiler, unless both CXX and CUDAHOSTCXX are set.
func (t *Toolchain) nvccHost(ctx context.Context) (host *Compiler, err error) {
	if t.cudaHost != nil {
		return t.cudaHost, nil
	}
	host = t.host
	if wanted := t.finder.choose(choice{}, "CUDAHOSTCXX"); wanted.name != "" {
		if host, err = t.companion(ctx, CXX, wanted); err != nil {
			return nil, err
		}
	}
	if host, err = t.dialect.nvccHost(ctx, t.finder, host); err != nil {
		return nil, err
	}
	if t.dialect.mangles(host.Path) {
		return nil, unpassable(host.Path)
	}
	t.cudaHost = host
	return host, nil
}

const allowUnsupported = "-allow-unsupported-compiler"

// fittingHost returns nvcc's host compiler, if the toolkit supports it or the user's flags say not to care.
func (t *Toolchain) fittingHost(ctx context.Context, cudaFlags []string) (*Compiler, error) {
	host, err := t.nvccHost(ctx)
	flags := slices.Concat(cudaFlags, t.finder.env.Only(nvccVariables...))
	if err != nil || t.hostFits || strings.Contains(strings.Join(flags, " "), allowUnsupported) {
		return host, err
	}
	objection, err := t.dialect.objection(ctx, t.finder, t.toolkit, host)
	if t.hostFits = err == nil && objection == ""; t.hostFits || err != nil {
		return host, err
	}
	return nil, &Error{
		Cause: fmt.Sprintf("CUDA %s does not support the host compiler %s: %s", t.toolkit.Version, host, objection),
		Fix:   t.dialect.betterHost(ctx, t, host, objection),
	}
}
