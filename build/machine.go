package build

import (
	"cmp"
	"path/filepath"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
)

// A Machine stands for what projects share: the compilers, the CUDA toolkits and the cache.
type Machine struct {
	project *Project // with an empty manifest unless found
	found   bool
	fault   error // why a manifest that is there could not be loaded
}

// NewMachine needs no manifest. If there is one in or above o.Dir, its choice of tools counts. It runs no tool.
func NewMachine(o Options) *Machine {
	m := &Machine{}
	s := newSession(o)
	if root, missing := findRoot(o); missing == nil {
		m.project, m.fault = s.load(root)
	}
	if m.found = m.project != nil; !m.found {
		dir, _ := filepath.Abs(cmp.Or(o.Dir, ".")) // fails only when the current folder is gone
		m.project = s.project(&manifest.Workspace{Dir: dir})
	}
	return m
}
