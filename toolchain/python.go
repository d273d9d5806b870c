package toolchain

import (
	"context"
	"errors"
)

type interpreter struct{}

var pythonLibraries = []string{"python::headers", "pybind11", "torch"}

func (t *Toolchain) pythonLibrary(context.Context, string) (Library, error) {
	return Library{}, errors.ErrUnsupported
}

// PythonModule returns the file of an extension module, with its folder.
func (t *Toolchain) PythonModule(context.Context, string) (string, error) {
	return "", errors.ErrUnsupported
}
