package manifest

import (
	"slices"

	"github.com/cudabuild/cudabuild/toolchain"
)

// A key is one key of the manifest. Together, from documentKey down, the keys are the manifest's whole grammar.
type key struct {
	name     string
	shape    shape
	example  string                       // a value, for messages
	choices  []string                     // all its values, when they are few
	parse    func(string) (string, error) // checks a value and returns its usual spelling
	keys     []*key                       // of a table
	numeric  bool                         // a number may stand for a string
	words    bool                         // one string may hold several values, as "80, 90" does
	verbatim bool                         // its values are a program's arguments, which may be empty or hold several lines
	whole    bool                         // it concerns a whole target, so it cannot stand under `files`
}

// shape is the kind of value that a key takes.
type shape int

const (
	single      shape = iota // a string
	boolean                  // true, false, or a string that a variable turns into one
	list                     // strings, or one string; later tables append
	wholeList                // as list, but a later table replaces it
	subtable                 // a table
	tableList                // [[tables]]
	namedTables              // [key.NAME] tables
	namedValues              // a table of scalars under names of the user's choice
)

// The settings.
var (
	keyInclude       = &key{name: "include", shape: list, example: `["include"]`, parse: parsePath}
	keySystemInclude = &key{name: "system-include", shape: list, example: `["third_party"]`, parse: parsePath}
	keyDefines       = &key{name: "defines", shape: list, example: `["FAST", "BLOCK=256"]`, parse: parseDefine}
	keyStd           = &key{name: "std", example: `"c++20"`, numeric: true, parse: parseStd}
	keyCStd          = &key{name: "c-std", example: `"c11"`, numeric: true, parse: parseCStd}
	keyWarnings      = &key{name: "warnings", example: `"all"`, choices: []string{"none", warnDefault, "all", "error"}}
	keyOptimize      = &key{name: "optimize", example: "2", numeric: true, parse: parseOptimize}
	keyDebug         = &key{name: "debug", shape: boolean}
	keyFastMath      = &key{name: "fast-math", shape: boolean}
	keyLTO           = &key{name: "lto", shape: boolean}
	keySanitize      = &key{
		name: "sanitize", shape: list, example: `["address"]`, words: true,
		choices: []string{"address", "undefined", "thread", "leak", "memory"},
	}
	keyLanguage = &key{
		name: "language", example: `"cuda"`, choices: []string{"c", "c++", "cuda"},
		parse: aliases(map[string]string{"cpp": "c++", "cxx": "c++"}),
	}
	keyArch      = &key{name: "arch", shape: wholeList, example: `["80", "90"]`, numeric: true, words: true, parse: parseArch}
	keyCFlags    = &key{name: "c-flags", shape: list, example: `["-fno-common"]`}
	keyCXXFlags  = &key{name: "cxx-flags", shape: list, example: `["-fno-rtti"]`}
	keyCUDAFlags = &key{name: "cuda-flags", shape: list, example: `["--extended-lambda"]`}
	keyRDC       = &key{name: "rdc", shape: boolean, whole: true}
	keyDeps      = &key{name: "deps", shape: list, example: `["cuda::cublas"]`, whole: true}
	keyLibs      = &key{name: "libs", shape: list, example: `["m"]`, whole: true, parse: parseLib}
	keyLibDirs   = &key{name: "lib-dirs", shape: list, example: `["lib"]`, whole: true, parse: parsePath}
	keyLinkFlags = &key{name: "link-flags", shape: list, example: `["-Wl,--as-needed"]`, whole: true}
	keyExportAll = &key{name: "export-all", shape: boolean, whole: true}

	settingKeys = []*key{
		keyInclude, keySystemInclude, keyDefines, keyStd, keyCStd, keyWarnings, keyOptimize, keyDebug, keyFastMath,
		keyLTO, keySanitize, keyLanguage, keyArch, keyCFlags, keyCXXFlags, keyCUDAFlags, keyRDC, keyDeps, keyLibs,
		keyLibDirs, keyLinkFlags, keyExportAll,
	}
)

// Conditions.
var (
	keyIfOS       = &key{name: "os", shape: list, example: `"linux"`, choices: []string{"linux", "windows"}}
	keyIfCompiler = &key{name: "compiler", shape: list, example: `"gcc"`, choices: []string{"gcc", "clang", "msvc"}}
	keyIfProfile  = &key{name: "profile", shape: list, example: `"debug"`}
	keyIfOption   = &key{name: "option", shape: list, example: `"name=value"`}
	keyIfCUDA     = &key{name: "cuda", shape: list, example: `">=12.4"`, numeric: true, parse: parseRange}
	keyIfFound    = &key{name: "found", shape: list, example: `"qt::Widgets"`}
	keyIfFiles    = &key{name: "files", shape: list, example: `"src/*.cu"`, parse: parsePath}

	keyIf = &key{
		name: "if", shape: subtable, example: `{ os = "linux" }`,
		keys: []*key{keyIfOS, keyIfCompiler, keyIfProfile, keyIfOption, keyIfCUDA, keyIfFound, keyIfFiles},
	}
	keyWhen = &key{name: "when", shape: tableList, keys: settingsAnd(keyIf)}
)

// Targets.
var (
	keyKind = &key{
		name: "kind", example: `"static"`,
		choices: []string{
			string(Executable), string(Test), string(Static), string(Shared), string(Module), string(Headers), string(Python), string(Image),
		},
	}
	keySources        = &key{name: "sources", shape: list, example: `["main.cpp", "src/*.cu"]`, whole: true, parse: parsePath}
	keyExclude        = &key{name: "exclude", shape: list, example: `["src/old/**"]`, whole: true, parse: parsePath}
	keyAllowUndefined = &key{name: "allow-undefined", shape: list, example: `["host_*"]`, whole: true}
	keyPublic         = &key{
		name: "public", shape: subtable, example: `{ include = ["include"] }`, whole: true, keys: settingsAnd(keyWhen),
	}
	keyInstalled = &key{name: "install", shape: boolean, whole: true}
	keyArgs      = &key{name: "args", shape: list, example: `["--size", "64"]`, numeric: true, verbatim: true, whole: true}
	keyEnv       = &key{name: "env", shape: list, example: `["NAME=value"]`, whole: true, parse: parseVariable}
	keyTimeout   = &key{name: "timeout", example: "60", numeric: true, whole: true, parse: parseTimeout}

	targetKeys    = settingsAnd(keySources, keyExclude, keyAllowUndefined, keyPublic, keyInstalled, keyArgs, keyEnv, keyTimeout)
	keyTargetWhen = &key{name: "when", shape: tableList, keys: slices.Concat(targetKeys, []*key{keyIf})}
	keyTarget     = &key{name: "target", shape: namedTables, keys: slices.Concat(targetKeys, []*key{keyKind, keyIf, keyFormat, keyEmbed, keyTargetWhen})}

	keyFormat = &key{
		name: "format", example: `"ptx"`,
		choices: []string{string(toolchain.PTX), string(toolchain.Cubin), string(toolchain.Fatbin), string(toolchain.OptiXIR)},
	}
	keyEmbed = &key{name: "embed", example: `"kernels_ptx.h"`, parse: parseOutput}
)

// Generate steps.
var (
	keyCommand = &key{name: "command", shape: wholeList, example: `["python3", "tables.py", "${outputs}"]`, numeric: true, verbatim: true}
	keyInputs  = &key{name: "inputs", shape: list, example: `["tables.py"]`, parse: parsePath}
	keyOutputs = &key{name: "outputs", shape: list, example: `["tables.h"]`, parse: parseOutput}
	keyStdout  = &key{name: "stdout", example: `"tables.h"`, parse: parseOutput}
	keyAlways  = &key{name: "always", shape: boolean}

	generateKeys    = []*key{keyCommand, keyInputs, keyOutputs, keyStdout, keyEnv, keyDeps, keyAlways, keyIf}
	keyGenerateWhen = &key{name: "when", shape: tableList, keys: generateKeys}
	keyGenerate     = &key{name: "generate", shape: namedTables, keys: slices.Concat(generateKeys, []*key{keyGenerateWhen})}
)

// The other tables.
var (
	keyName    = &key{name: "name", example: `"nbody"`}
	keyVersion = &key{name: "version", example: `"1.2.0"`, numeric: true}
	keyMembers = &key{name: "members", shape: list, example: `["tools/*"]`, parse: parsePath}
	keyProject = &key{name: "project", shape: subtable, keys: []*key{keyName, keyVersion, keyMembers}}

	keyCUDAVersion = &key{name: "version", example: `">=12.4"`, numeric: true, parse: parseRange}
	keyStaged      = &key{name: "staged", shape: boolean}
	keyInstall     = &key{name: "install", shape: boolean}
	keyRuntime     = &key{
		name: "runtime", example: `"shared"`,
		choices: []string{string(RuntimeStatic), string(RuntimeShared), string(RuntimeNone)},
	}
	keyCUDA = &key{name: "cuda", shape: subtable, keys: []*key{keyCUDAVersion, keyInstall, keyArch, keyRuntime, keyStaged}}

	keyCXX    = &key{name: "cxx", example: `"clang++"`}
	keyCC     = &key{name: "cc", example: `"clang"`}
	keyLinker = &key{
		name: "linker", example: `"lld"`, choices: []string{"ld", "gold", "lld", "mold", "link", "lld-link"},
		parse: aliases(map[string]string{"bfd": "ld"}),
	}
	keyCRT       = &key{name: "crt", example: `"static"`, choices: []string{"dynamic", "static"}}
	keyQt        = &key{name: "qt", example: "6", numeric: true}
	keyPython    = &key{name: "python", example: `"python3.12"`}
	keyToolchain = &key{name: "toolchain", shape: subtable, keys: []*key{keyCXX, keyCC, keyLinker, keyCRT, keyQt, keyPython}}

	keyOptions  = &key{name: "options", shape: namedValues}
	keyDefaults = &key{name: "defaults", shape: subtable, keys: settingsAnd(keyWhen)}
	keyInherits = &key{name: "inherits", example: `"release"`}
	keyProfile  = &key{name: "profile", shape: namedTables, keys: settingsAnd(keyInherits, keyWhen)}

	documentKey = &key{
		shape: subtable,
		keys:  []*key{keyProject, keyCUDA, keyToolchain, keyOptions, keyDefaults, keyProfile, keyGenerate, keyTarget},
	}
)

// otherNames are what other build tools call a key. They are suggestions only.
var otherNames = map[string]string{
	"type": "kind", "src": "sources", "srcs": "sources", "files": "sources", "headers": "sources",
	"dependencies": "deps", "depends": "deps", "include-dirs": "include", "include-directories": "include",
	"definitions": "defines", "standard": "std", "cxx-std": "std", "flags": "cxx-flags", "nvcc-flags": "cuda-flags",
	"ldflags": "link-flags", "libraries": "libs", "links": "libs", "architectures": "arch", "optimization": "optimize",
	"package": "project", "compiler": "cxx", "cmd": "command", "run": "command", "environment": "env", "arguments": "args",
}

func settingsAnd(more ...*key) []*key { return slices.Concat(settingKeys, more) }

// child returns the key of this table that has the name, or nil.
func (k *key) child(name string) *key {
	if i := slices.IndexFunc(k.keys, func(c *key) bool { return c.name == name }); i >= 0 {
		return k.keys[i]
	}
	return nil
}
