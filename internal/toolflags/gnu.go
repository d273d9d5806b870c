package toolflags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// GNU is the Dialect of GCC and Clang.
type GNU struct{}

// CheckCompile implements Dialect.
func (GNU) CheckCompile(flags []string) *Refusal {
	for i := 0; i < len(flags); i++ {
		name, _ := optionName(flags[i])
		if refusal := wrongProduct(name, hostProducts.of(joinedPattern().ReplaceAllString(name, "$1$2$3")), "the compiler"); refusal != nil {
			return refusal.at(i)
		}
		if slices.Contains(hostPassThrough, name) {
			i++
		}
	}
	return nil
}

// CheckLink implements Dialect.
func (GNU) CheckLink(flags []string) *Refusal {
	for i, flag := range flags {
		name, _ := optionName(flag)
		forLinker := i > 0 && flags[i-1] == "-Xlinker"
		switch {
		case name == "-o" || name == "--output" || strings.HasPrefix(name+",", "-Wl,-o,"):
			return redirectedLink(flag).at(i)
		case !forLinker && slices.Contains([]string{"-c", "-E", "-S"}, name):
			return &Refusal{Index: i, Cause: fmt.Sprintf("%s would stop the compiler before it links", name), Fix: "remove it from link-flags"}
		}
	}
	return nil
}

// joinedPattern finds the option in -ofoo.o, -MFfoo.d and -Wp,-MMD,foo.d.
var joinedPattern = lazy.Regexp(`^(?:(-o).*[./].*|(-M[FTQ]).+|(-Wp),-MM?D,.*)$`)

var hostProducts = spellings{
	{"-E", "preprocessed source"},
	{"-S", "assembly"},
	{"-M -MM", "a dependency list"},
	{"-fsyntax-only -###", "nothing"},
	{"--version --help", "a message"},
	{"-emit-llvm -emit-ast", "Clang's intermediate code"},
	{"-o", "to another file"},
	{"-MF -MMD -MT -MQ -MG -Wp", "a dependency list of its own"},
}
