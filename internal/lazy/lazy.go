// Package lazy puts off the work of package-level values until they are used, so that the program starts quickly.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a pattern on its first call, and panics then if the pattern is malformed.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
