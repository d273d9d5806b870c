// Package toolflags reads the flags that users give to compilers and linkers, and refuses those that would break a build.
package toolflags

import (
	"slices"
	"strings"
)

// Options give, by an option's name, the function that takes its value. The value is joined to the name or follows it.
// An option whose function is nil is left alone.
type Options map[string]func(value string)

// AppendTo returns a function for Options that collects the values.
func AppendTo(list *[]string) func(string) {
	return func(value string) { *list = append(*list, value) }
}

// Take hands each known option its value, and returns the other flags.
func Take(flags []string, known Options) []string {
	var rest []string
	for i := 0; i < len(flags); i++ {
		flag, last := flags[i], i == len(flags)-1
		name := known.longestPrefixOf(flag)
		switch take := known[name]; {
		case !last && (slices.Contains(hostPassThrough, flag) || IsNVCCPassThrough(flag)):
			i++
			rest = append(rest, flag, flags[i])
		case take == nil || last && flag == name:
			rest = append(rest, flag)
		case flag == name:
			i++
			take(flags[i])
		default:
			take(strings.TrimPrefix(flag[len(name):], "="))
		}
	}
	return rest
}

func (o Options) longestPrefixOf(flag string) (longest string) {
	for name := range o {
		if len(name) > len(longest) && strings.HasPrefix(flag, name) {
			longest = name
		}
	}
	return longest
}

// hostPassThrough are the options of GCC and Clang whose value belongs to another tool.
var hostPassThrough = []string{"-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-mllvm"}

func optionName(flag string) (name string, hasValue bool) {
	name, _, hasValue = strings.Cut(flag, "=")
	name, _, _ = strings.Cut(name, " ")
	return name, hasValue
}
