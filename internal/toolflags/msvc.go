package toolflags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// MSVC is the Dialect of cl and clang-cl.
type MSVC struct{}

// msvcValuePattern finds the option in /Fofoo.obj and the like.
var msvcValuePattern = lazy.Regexp(`^(Fo|Fe|Fd|Yc|Tc|Tp|sourceDependencies|scanDependencies|showIncludes).*$|^(o).*[./\\].*$`)

var msvcProducts = spellings{
	{"E EP P", "preprocessed source"},
	{"Zs fsyntax-only ###", "nothing"},
	{"? help HELP", "a message"},
	{"Fo Fe o", "to another file"},
	{"link LD LDd", "a program or a DLL"},
	{"Yc", "a precompiled header"},
	{"Tc Tp", "the object of another source"},
	{"sourceDependencies scanDependencies", "a dependency list of its own"},
}

var msvcOwned = spellings{
	{"MD MDd MT MTd", `write [toolchain] crt = "static" or "dynamic" instead, which reaches every file; the debug profile takes the debug runtime`},
	{"Zi ZI Fd", "write debug = true instead, which keeps debug information in each object: a PDB that compiles share cannot be cached"},
}

// CheckCompile implements Dialect.
func (MSVC) CheckCompile(flags []string) *Refusal {
	for i := 0; i < len(flags); i++ {
		flag, _, _ := strings.Cut(flags[i], " ")
		if slices.Contains(hostPassThrough, flag) {
			i++
			continue
		}
		if flag == "" || flag[0] != '/' && flag[0] != '-' {
			continue
		}
		name := msvcValuePattern().ReplaceAllString(flag[1:], "$1$2")
		refusal := wrongProduct(flag, msvcProducts.of(name), "the compiler")
		if forClang, ok := strings.CutPrefix(name, "clang:"); ok {
			refusal = GNU{}.CheckCompile([]string{forClang})
		} else if fix := msvcOwned.of(name); fix != "" {
			refusal = ownedFlag(flag, fix)
		}
		if refusal != nil {
			return refusal.at(i)
		}
	}
	return nil
}

var (
	outputOption = lazy.Regexp(`(?i)^[-/](out|implib):`)
	kindOption   = lazy.Regexp(`(?i)^[-/](dll|lib)$`)
	// The linkers would only warn of these, and go on without them.
	gnuOption = lazy.Regexp(`^-(Wl,.*|Xlinker|[lL][^:]+|pthread|rdynamic|static.*|shared|fuse-ld=.*|fopenmp)$`)
	ownOption = lazy.Regexp(`(?i)^-(ltcg|largeaddressaware|lld.*)$`)
)

// CheckLink implements Dialect.
func (MSVC) CheckLink(flags []string) *Refusal {
	for i, flag := range flags {
		switch {
		case outputOption().MatchString(flag):
			return redirectedLink(flag).at(i)
		case kindOption().MatchString(flag):
			return ownedFlag(flag, `write kind = "shared" or "static" instead`).at(i)
		case gnuOption().MatchString(flag) && !ownOption().MatchString(flag):
			return &Refusal{
				Index: i,
				Cause: fmt.Sprintf("%s is for GCC and Clang, and a Windows linker would ignore it", flag),
				Fix:   `name libraries in libs and their folders in lib-dirs, and put the rest in a when table with if = { os = "linux" }`,
			}
		}
	}
	return nil
}
