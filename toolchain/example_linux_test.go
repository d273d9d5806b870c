package toolchain_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/cudabuild/cudabuild/toolchain"
)

// Compile, link and start a C++ program with whichever compiler is installed.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.WriteFile(filepath.Join(dir, "main.cpp"), []byte("#include <stdio.h>\nint main() { puts(GREETING); }"), 0o666))

	ctx := context.Background()
	tools, err := toolchain.NewFinder(toolchain.Options{Dir: dir, CacheDir: dir}).Toolchain(ctx)
	check(err)
	run := func(command toolchain.Command) {
		for _, file := range command.Files {
			check(os.WriteFile(filepath.Join(dir, file.Path), []byte(file.Text), 0o666))
		}
		process := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
		process.Dir, process.Env = dir, slices.Concat(tools.Env(), command.Env)
		output, err := process.CombinedOutput()
		command.CleanUp(err == nil)
		fmt.Printf("%s", command.Messages(output))
		check(err)
	}

	recipe, err := tools.Recipe(ctx, toolchain.CXX, toolchain.Settings{Std: "c++17", Defines: []string{`GREETING="hello"`}})
	check(err)
	compile, err := recipe.Compile("main.cpp", "main.o")
	check(err)
	run(compile.Command)
	inputs, err := compile.Inputs()
	check(err)
	fmt.Println("read stdio.h:", slices.ContainsFunc(inputs.Read, func(path string) bool { return filepath.Base(path) == "stdio.h" }))

	link, err := tools.Link(ctx, toolchain.Link{Product: toolchain.Program, Output: "hello", Objects: []string{"main.o"}})
	check(err)
	run(link)
	run(tools.Launch(filepath.Join(dir, "hello"), nil))
	// Output:
	// read stdio.h: true
	// hello
}
