package toolflags

import (
	"fmt"
	"slices"
	"strings"
)

// A Refusal says why one of some flags cannot be used.
type Refusal struct {
	Index      int // of the flag
	Cause, Fix string
}

// at places a refusal, which may be nil.
func (r *Refusal) at(index int) *Refusal {
	if r != nil {
		r.Index = index
	}
	return r
}

// A Dialect is how a family of host compilers spells its flags. Its methods return nil for flags that are fine.
type Dialect interface {
	// CheckCompile refuses a flag that would make the compiler write anything but the object that it is asked for, or
	// that must be the same for all files.
	CheckCompile(flags []string) *Refusal
	// CheckLink refuses a flag that would make a link write anything but its output.
	CheckLink(flags []string) *Refusal
}

// CheckSanitizers refuses sanitizers that cannot share a program.
func CheckSanitizers(names []string) *Refusal {
	clashes := [][2]string{{"address", "thread"}, {"address", "memory"}, {"thread", "memory"}, {"leak", "thread"}, {"leak", "memory"}}
	for i := range names {
		for _, pair := range clashes {
			if slices.Contains(names[:i+1], pair[0]) && slices.Contains(names[:i+1], pair[1]) {
				return &Refusal{
					Index: i,
					Cause: fmt.Sprintf("the %s sanitizer cannot be combined with %s", pair[1], pair[0]),
					Fix:   "give a program and its libraries only one of them, and put the other in a profile of its own",
				}
			}
		}
	}
	return nil
}

// spellings give a text for each group of options.
type spellings []struct{ options, text string }

// of returns the text for an option, or "".
func (s spellings) of(option string) string {
	for _, group := range s {
		for known := range strings.FieldsSeq(group.options) {
			if known == option {
				return group.text
			}
		}
	}
	return ""
}

// wrongProduct returns nil if the flag has no product of its own.
func wrongProduct(flag, product, compiler string) *Refusal {
	if product == "" {
		return nil
	}
	return &Refusal{
		Cause: fmt.Sprintf("%s makes %s write %s, not the object file that the linker needs", flag, compiler, product),
		Fix:   fmt.Sprintf("remove %s: each source is compiled with -c, into an object under out/", flag),
	}
}

func redirectedLink(flag string) *Refusal {
	return &Refusal{Cause: fmt.Sprintf("%s would make the link write to another file", flag), Fix: "remove it: the output is named after the target"}
}

func ownedFlag(flag, fix string) *Refusal {
	return &Refusal{Cause: fmt.Sprintf("%s is for cudabuild to set", flag), Fix: fix}
}
