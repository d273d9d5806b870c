package toolchain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
	"github.com/cudabuild/cudabuild/toolchain/internal/nvccarg"
)

// CheckFlags refuses a flag that would make the compiler for language write anything but the object it is asked for,
// or that must be the same for all files. It returns the flag's index with the error.
func (f Family) CheckFlags(language Language, flags []string) (int, error) {
	host := f.dialect(nil)
	if language != CUDA {
		return host.checkFlags(flags)
	}
	for i := 0; i < len(flags); i++ {
		at := i
		name, hasValue := optionName(flags[i])
		var err error
		switch {
		case slices.Contains(nvccPassThrough, name):
			if !hasValue && i+1 < len(flags) {
				i++
			}
			_, err = host.checkFlags(passedToHost(flags[at : i+1]))
		case nvccOwned[name] != "":
			err = ownedFlag(name, nvccOwned[name])
		default:
			err = refuse(name, nvccProducts[name], "nvcc")
		}
		if err != nil {
			return at, err
		}
	}
	return checkShellCode(flags)
}

// CheckLinkFlags is CheckFlags for a link.
func (f Family) CheckLinkFlags(flags []string) (int, error) {
	return f.dialect(nil).checkLinkFlags(flags)
}

func optionName(flag string) (name string, hasValue bool) {
	name, _, hasValue = strings.Cut(flag, "=")
	name, _, _ = strings.Cut(name, " ")
	return name, hasValue
}

func (gnu) checkFlags(flags []string) (int, error) {
	for i := 0; i < len(flags); i++ {
		name, _ := optionName(flags[i])
		if err := refuse(name, hostProducts[joinedPattern().ReplaceAllString(name, "$1$2$3")], "the compiler"); err != nil {
			return i, err
		}
		if slices.Contains(hostPassThrough, name) {
			i++
		}
	}
	return 0, nil
}

func (gnu) checkLinkFlags(flags []string) (int, error) {
	for i, flag := range flags {
		name, _ := optionName(flag)
		forLinker := i > 0 && flags[i-1] == "-Xlinker"
		switch {
		case name == "-o" || name == "--output" || strings.HasPrefix(name+",", "-Wl,-o,"):
			return i, redirectedLink(flag)
		case !forLinker && slices.Contains([]string{"-c", "-E", "-S"}, name):
			return i, &Error{Cause: fmt.Sprintf("%s would stop the compiler before it links", name), Fix: "remove it from link-flags"}
		}
	}
	return 0, nil
}

func redirectedLink(flag string) error {
	return &Error{Cause: fmt.Sprintf("%s would make the link write to another file", flag), Fix: "remove it: the output is named after the target"}
}

func ownedFlag(flag, fix string) error {
	return &Error{Cause: fmt.Sprintf("%s is for cudabuild to set", flag), Fix: fix}
}

// checkShellCode refuses what nvcc would hand to a shell. Macros and folders are exempt, since they get quoted.
func checkShellCode(flags []string) (int, error) {
	for _, flag := range nvccSearchFlags(flags, &preprocessor{}) {
		if nvccarg.IsShellCode(flag) {
			return slices.Index(flags, flag), &Error{
				Cause: fmt.Sprintf("nvcc would hand %q to a shell, which would run or change part of it", flag),
				Fix:   "put macros in defines, and flags for the host compiler in cxx-flags: those stay text",
			}
		}
	}
	return 0, nil
}

func refuse(flag, product, compiler string) error {
	if product == "" {
		return nil
	}
	return &Error{
		Cause: fmt.Sprintf("%s makes %s write %s, not the object file that the linker needs", flag, compiler, product),
		Fix:   fmt.Sprintf("remove %s: each source is compiled with -c, into an object under out/", flag),
	}
}

// The next argument after one of these belongs to another tool.
var (
	hostPassThrough = []string{"-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-mllvm"}
	nvccPassThrough = []string{
		"-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options", "-Xlinker", "--linker-options",
		"-Xnvlink", "--nvlink-options", "-Xfatbin", "--fatbin-options", "-Xcudafe", "-Xcicc",
	}
)

// joinedPattern finds the option in -ofoo.o, -MFfoo.d and -Wp,-MMD,foo.d.
var joinedPattern = lazy.Regexp(`^(?:(-o).*[./].*|(-M[FTQ]).+|(-Wp),-MM?D,.*)$`)

var hostProducts = bySpelling(map[string]string{
	"-E":                       "preprocessed source",
	"-S":                       "assembly",
	"-M -MM":                   "a dependency list",
	"-fsyntax-only -###":       "nothing",
	"--version --help":         "a message",
	"-emit-llvm -emit-ast":     "Clang's intermediate code",
	"-o":                       "to another file",
	"-MF -MMD -MT -MQ -MG -Wp": "a dependency list of its own",
})

var nvccProducts = bySpelling(map[string]string{
	"-ptx --ptx":                        "PTX text",
	"-cubin --cubin":                    "a cubin, which holds device code only",
	"-fatbin --fatbin":                  "a fatbin, which holds device code only",
	"-optix-ir --optix-ir":              "OptiX IR",
	"-ltoir --ltoir":                    "LTO IR",
	"-cuda --cuda":                      "C++ source",
	"-E --preprocess":                   "preprocessed source",
	"-S":                                "assembly",
	"-lib --lib":                        "an archive",
	"-link --link -run --run":           "a program",
	"-dlink --device-link":              "a device link",
	"-o --output-file":                  "to another file",
	"-odir --output-directory":          "to another folder",
	"-dryrun --dryrun -clean":           "nothing",
	"-fdevice-syntax-only":              "no usable device code",
	"--fdevice-syntax-only":             "no usable device code",
	"-V --version -h --help":            "a message",
	"-M --generate-dependencies":        "a dependency list",
	"-MM -MMD -MF -MT":                  "a dependency list of its own",
	"--generate-nonsystem-dependencies": "a dependency list",
})

// nvccOwned holds flags that would work for one compile but leave the link wrong, with what to write instead.
var nvccOwned = bySpelling(map[string]string{
	"-ccbin --compiler-bindir":                      "write [toolchain] cxx instead, so that C++ and CUDA files share one compiler",
	"-rdc --relocatable-device-code -dc --device-c": "write rdc = true instead, which also runs the device link",
	"-arch --gpu-architecture -code --gpu-code":     `write arch = ["90"] instead, which also reaches the device link`,
	"-gencode --generate-code":                      `write arch = ["80", "90"] instead, which also reaches the device link`,
	"-cudart --cudart":                              "write [cuda] runtime instead",
})

func bySpelling(groups map[string]string) map[string]string {
	table := map[string]string{}
	for spellings, text := range groups {
		for flag := range strings.FieldsSeq(spellings) {
			table[flag] = text
		}
	}
	return table
}

// CheckSanitizers refuses sanitizers that cannot share a program.
func CheckSanitizers(names []string) error {
	for _, pair := range [][2]string{{"address", "thread"}, {"address", "memory"}, {"thread", "memory"}, {"leak", "thread"}, {"leak", "memory"}} {
		if slices.Contains(names, pair[0]) && slices.Contains(names, pair[1]) {
			return &Error{
				Cause: fmt.Sprintf("the %s sanitizer cannot be combined with %s", pair[1], pair[0]),
				Fix:   "give a program and its libraries only one of them, and put the other in a profile of its own",
			}
		}
	}
	return nil
}
