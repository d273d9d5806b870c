package toolchain

import (
	"os"
	"path/filepath"
	"strings"
)

// litter is what a command may write that nobody wants.
type litter struct {
	files   []string
	scratch string // starts the names of its temporary files, or is ""
	always  bool   // it leaves those even when it succeeds
	depfile string // has such a name, but is needed after a success
}

// CleanUp removes what a run of the command left behind that nobody wants. It does its best: what stays is overwritten
// by the next run.
func (c Command) CleanUp(succeeded bool) {
	for _, file := range c.litter.files {
		_ = os.Remove(c.toolchain.abs(file)) // usually it was not written
	}
	if c.litter.scratch == "" || succeeded && !c.litter.always {
		return
	}
	dir, start := filepath.Split(c.toolchain.abs(c.litter.scratch))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if needed := succeeded && name == filepath.Base(c.litter.depfile); name != start && strings.HasPrefix(name, start) && !needed {
			_ = os.Remove(dir + name)
		}
	}
}
