package manifest

import "path"

// IsPythonFile reports whether a file is Python code or its types, which a python target lists to have them copied.
func IsPythonFile(file string) bool {
	return path.Ext(file) == ".py" || path.Ext(file) == ".pyi" || path.Base(file) == "py.typed"
}
