package api

import (
	"go/types"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

const module = "github.com/cudabuild/cudabuild/"

var loadOnce = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode}, module+"...")
})

// load returns the module's packages, without their tests.
func load(t *testing.T) []*packages.Package {
	t.Helper()
	testenv.NeedLinux(t, "it runs the go command")
	all, err := loadOnce()
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatal("the module cannot be loaded: ", err)
	}
	return all
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", module+folder+"/") }

// resolving is what the choice of tools and targets needs, and so do the packages that work on its result.
var resolving = []string{"build/internal/problem", "build/internal/manifest", "build/internal/deps", "build/internal/layout", "toolchain"}

// mayImport gives what the packages in a folder may import from the module, besides each other and the top-level
// internal. The longest folder that holds a package counts.
var mayImport = map[string][]string{
	"api":                        nil,
	"internal":                   nil,
	"graph":                      nil,
	"toolchain":                  nil,
	"cmd":                        {"build"},
	"build":                      {"toolchain", "graph"},
	"build/internal/problem":     {"toolchain"},
	"build/internal/known":       {"toolchain"},
	"build/internal/advice":      slices.Concat(resolving, []string{"build/internal/known"}),
	"build/internal/source":      nil,
	"build/internal/deps":        {"build/internal/manifest", "toolchain"},
	"build/internal/layout":      {"build/internal/manifest", "toolchain", "graph"},
	"build/internal/remotecache": {"build/internal/problem", "graph"},
	"build/internal/resolve":     resolving,
	"build/internal/lower":       slices.Concat(resolving, []string{"build/internal/advice", "build/internal/resolve", "build/internal/linkcheck", "build/internal/objfile", "graph"}),
	"build/internal/install":     slices.Concat(resolving, []string{"build/internal/lower", "graph"}),
	"build/internal/migrate":     {"build/internal/known", "build/internal/problem", "build/internal/manifest", "build/internal/deps", "build/internal/source", "toolchain"},
	"build/internal":             nil,
	"build/internal/objfile":     nil,
	"build/internal/watch":       nil,
	"build/internal/manifest":    {"build/internal/known", "build/internal/problem", "toolchain"},
	"build/internal/linkcheck":   {"build/internal/known", "build/internal/problem", "build/internal/objfile", "build/internal/source", "toolchain"},
}

func TestImportsGoOneWay(t *testing.T) {
	for _, p := range load(t) {
		home := ""
		for folder := range mayImport {
			if within(p.PkgPath, folder) && len(folder) > len(home) {
				home = folder
			}
		}
		if home == "" {
			t.Errorf("%s has no rule", p.PkgPath)
		}
		allowed := slices.Concat(mayImport[home], []string{home, "internal"})
		for path := range p.Imports {
			ours := strings.HasPrefix(path, module) && !slices.ContainsFunc(allowed, func(folder string) bool { return within(path, folder) })
			if ours || path == "C" || within(path, "internal/testenv") {
				t.Errorf("%s imports %s", p.PkgPath, path)
			}
		}
	}
}

func TestOnlyCommandsPrintOrExit(t *testing.T) {
	forbidden := []string{"os.Exit", "os.Stdout", "os.Stderr", "fmt.Print", "fmt.Printf", "fmt.Println"}
	for _, p := range load(t) {
		for name, object := range p.TypesInfo.Uses {
			_, isBuiltin := object.(*types.Builtin)
			prints := isBuiltin && strings.HasPrefix(name.Name, "print")
			if from := object.Pkg(); from != nil {
				prints = from.Path() == "log" || object.Parent() == from.Scope() && slices.Contains(forbidden, from.Path()+"."+name.Name)
			}
			if prints && !within(p.PkgPath, "cmd") {
				t.Errorf("%s uses %s", p.Fset.Position(name.Pos()), name.Name)
			}
		}
	}
}
