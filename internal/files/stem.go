package files

import (
	"path"
	"strings"
)

// Stem returns the base name of a slash-separated path, less its extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
