package toolchain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// msvcValuePattern finds the option in /Fofoo.obj and the like.
var msvcValuePattern = lazy.Regexp(`^(Fo|Fe|Fd|Yc|Tc|Tp|sourceDependencies|scanDependencies|showIncludes).*$|^(o).*[./\\].*$`)

var msvcProducts = bySpelling(map[string]string{
	"E EP P":                              "preprocessed source",
	"Zs fsyntax-only ###":                 "nothing",
	"? help HELP":                         "a message",
	"Fo Fe o":                             "to another file",
	"link LD LDd":                         "a program or a DLL",
	"Yc":                                  "a precompiled header",
	"Tc Tp":                               "the object of another source",
	"sourceDependencies scanDependencies": "a dependency list of its own",
})

var msvcOwned = bySpelling(map[string]string{
	"MD MDd MT MTd": `write [toolchain] crt = "static" or "dynamic" instead, which reaches every file; the debug profile takes the debug runtime`,
	"Zi ZI Fd":      "write debug = true instead, which keeps debug information in each object: a PDB that compiles share cannot be cached",
})

func (msvc) checkFlags(flags []string) (int, error) {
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
		err := refuse(flag, msvcProducts[name], "the compiler")
		if forClang, ok := strings.CutPrefix(name, "clang:"); ok {
			_, err = gnu{}.checkFlags([]string{forClang})
		} else if fix := msvcOwned[name]; fix != "" {
			err = ownedFlag(flag, fix)
		}
		if err != nil {
			return i, err
		}
	}
	return 0, nil
}

var (
	outputOption = lazy.Regexp(`(?i)^[-/](out|implib):`)
	kindOption   = lazy.Regexp(`(?i)^[-/](dll|lib)$`)
	// The linkers would only warn of these, and go on without them.
	gnuOption = lazy.Regexp(`^-(Wl,.*|Xlinker|[lL][^:]+|pthread|rdynamic|static.*|shared|fuse-ld=.*|fopenmp)$`)
	ownOption = lazy.Regexp(`(?i)^-(ltcg|largeaddressaware|lld.*)$`)
)

func (msvc) checkLinkFlags(flags []string) (int, error) {
	for i, flag := range flags {
		switch {
		case outputOption().MatchString(flag):
			return i, redirectedLink(flag)
		case kindOption().MatchString(flag):
			return i, ownedFlag(flag, `write kind = "shared" or "static" instead`)
		case gnuOption().MatchString(flag) && !ownOption().MatchString(flag):
			return i, &Error{
				Cause: fmt.Sprintf("%s is for GCC and Clang, and a Windows linker would ignore it", flag),
				Fix:   `name libraries in libs and their folders in lib-dirs, and put the rest in a when table with if = { os = "linux" }`,
			}
		}
	}
	return 0, nil
}
