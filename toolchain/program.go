package toolchain

import "path/filepath"

// Program returns the absolute path of a program. A path starts at dir; a bare name is looked for on PATH, and then
// beside the Toolkit's nvcc.
func (t *Toolchain) Program(name, dir string) (string, bool) {
	env := t.finder.env
	switch {
	case filepath.IsAbs(name):
		return env.Program(name)
	case filepath.Base(name) != name:
		return env.Program(filepath.Join(dir, name))
	}
	path, ok := env.LookPath(name)
	if !ok && t.Toolkit != nil {
		return env.Program(filepath.Join(filepath.Dir(t.Toolkit.NVCC), name))
	}
	return path, ok
}
