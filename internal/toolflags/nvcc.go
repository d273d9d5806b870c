package toolflags

import (
	"fmt"
	"slices"
	"strings"
)

var nvccPassThrough = []string{
	"-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options", "-Xlinker", "--linker-options",
	"-Xnvlink", "--nvlink-options", "-Xfatbin", "--fatbin-options", "-Xcudafe", "-Xcicc",
}

// IsNVCCPassThrough reports whether nvcc hands an option's value to another tool.
func IsNVCCPassThrough(option string) bool { return slices.Contains(nvccPassThrough, option) }

// PassedToHost returns what nvcc's flags hand to the host compiler.
func PassedToHost(flags []string) []string {
	var passed []string
	for i, flag := range flags {
		name, value, joined := strings.Cut(flag, "=")
		if !joined && i+1 < len(flags) {
			value = flags[i+1]
		}
		if name == "-Xcompiler" || name == "--compiler-options" {
			passed = append(passed, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return passed
}

// nvccLongNames gives the long name of each of nvcc's options for the preprocessor.
var nvccLongNames = [][2]string{
	{"-D", "--define-macro"}, {"-U", "--undefine-macro"}, {"-I", "--include-path"},
	{"-isystem", "--system-include"}, {"-include", "--pre-include"}, {"-std", "--std"},
}

// TakeNVCCPreprocessor is Take for all of nvcc's options for the preprocessor, in either spelling. The functions in
// takers go by the short names; the value of an option without one is dropped.
func TakeNVCCPreprocessor(flags []string, takers Options) []string {
	known := Options{}
	for _, names := range nvccLongNames {
		take := takers[names[0]]
		if take == nil {
			take = func(string) {}
		}
		known[names[0]], known[names[1]] = take, take
	}
	return Take(flags, known)
}

// CheckNVCC is Dialect.CheckCompile for nvcc, and for what it hands to a host compiler of some dialect.
func CheckNVCC(flags []string, host Dialect) *Refusal {
	for i := 0; i < len(flags); i++ {
		at := i
		name, hasValue := optionName(flags[i])
		var refusal *Refusal
		switch fix := nvccOwned.of(name); {
		case IsNVCCPassThrough(name):
			if !hasValue && i+1 < len(flags) {
				i++
			}
			refusal = host.CheckCompile(PassedToHost(flags[at : i+1]))
		case fix != "":
			refusal = ownedFlag(name, fix)
		default:
			refusal = wrongProduct(name, nvccProducts.of(name), "nvcc")
		}
		if refusal != nil {
			return refusal.at(at)
		}
	}
	return checkShellCode(flags)
}

// checkShellCode refuses what nvcc would hand to a shell. Macros and folders are exempt, since they get quoted.
func checkShellCode(flags []string) *Refusal {
	for _, flag := range TakeNVCCPreprocessor(flags, nil) {
		if strings.ContainsAny(flag, "$`;|&<>()\n") {
			return &Refusal{
				Index: slices.Index(flags, flag),
				Cause: fmt.Sprintf("nvcc would hand %q to a shell, which would run or change part of it", flag),
				Fix:   "put macros in defines, and flags for the host compiler in cxx-flags: those stay text",
			}
		}
	}
	return nil
}

var nvccProducts = spellings{
	{"-ptx --ptx", "PTX text"},
	{"-cubin --cubin", "a cubin, which holds device code only"},
	{"-fatbin --fatbin", "a fatbin, which holds device code only"},
	{"-optix-ir --optix-ir", "OptiX IR"},
	{"-ltoir --ltoir", "LTO IR"},
	{"-cuda --cuda", "C++ source"},
	{"-E --preprocess", "preprocessed source"},
	{"-S", "assembly"},
	{"-lib --lib", "an archive"},
	{"-link --link -run --run", "a program"},
	{"-dlink --device-link", "a device link"},
	{"-o --output-file", "to another file"},
	{"-odir --output-directory", "to another folder"},
	{"-dryrun --dryrun -clean", "nothing"},
	{"-fdevice-syntax-only", "no usable device code"},
	{"--fdevice-syntax-only", "no usable device code"},
	{"-V --version -h --help", "a message"},
	{"-M --generate-dependencies", "a dependency list"},
	{"-MM -MMD -MF -MT", "a dependency list of its own"},
	{"--generate-nonsystem-dependencies", "a dependency list"},
}

// nvccOwned holds flags that would work for one compile but leave the link wrong, with what to write instead.
var nvccOwned = spellings{
	{"-ccbin --compiler-bindir", "write [toolchain] cxx instead, so that C++ and CUDA files share one compiler"},
	{"-rdc --relocatable-device-code -dc --device-c", "write rdc = true instead, which also runs the device link"},
	{"-arch --gpu-architecture -code --gpu-code", `name the architecture in arch instead, like arch = ["90"] for sm_90, which also reaches the device link`},
	{"-gencode --generate-code", `write arch = ["80", "90"] instead, which also reaches the device link`},
	{"-cudart --cudart", "write [cuda] runtime instead"},
}
