package build_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cudabuild/cudabuild/build"
)

// folderWith returns a new folder that holds one file, and a function that removes it.
func folderWith(name, text string) (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }
}

func ExampleLoad() {
	dir, remove := folderWith("cudabuild.toml", `
[target.physics]
kind = "static"
sources = "src/*.cu"

[target.nbody]
sources = "main.cpp"
deps = "physics"
`)
	defer remove()

	project, err := build.Load(build.Options{Dir: dir})
	if err != nil {
		fmt.Println(err)
		return
	}
	names := project.Names()
	fmt.Println("targets:", names.Targets)
	fmt.Println("programs:", names.Programs)
	// Output:
	// targets: [physics nbody]
	// programs: [nbody]
}

func ExampleProblems() {
	dir, remove := folderWith("cudabuild.toml", "[target.hello]\nsorces = 'main.cpp'\n")
	defer remove()

	_, err := build.Load(build.Options{Dir: dir})
	for _, p := range build.Problems(err) {
		fmt.Printf("%s: %s[%s]: %s\n", p.At, p.Severity, p.Kind, p.Fix)
	}
	// Output:
	// cudabuild.toml:2: error[manifest]: did you mean "sources"?
}

func ExampleInit() {
	dir, remove := folderWith("hello.cu", "int main() {}\n")
	defer remove()

	manifest, err := build.Init(context.Background(), build.InitOptions{Dir: dir})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(filepath.Base(manifest.Path), "has", len(manifest.Programs), "program")
	// Output:
	// cudabuild.toml has 1 program
}

// This builds the project around the current folder, and needs its compilers.
func ExampleProject_Build() {
	project, err := build.Load(build.Options{Profile: "debug", Events: func(e build.Event) {
		switch {
		case e.Step != nil && e.Step.Status == build.StatusFailed:
			fmt.Print(e.Step.Output)
		case e.Problem != nil:
			fmt.Println(e.Problem)
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := project.Build(context.Background(), build.Request{KeepGoing: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Ran, "steps ran, and", summary.Failed, "failed")
}

// This asks whether a link would succeed, and needs its driver and its objects.
func ExampleCheckCommand() {
	summary, err := build.CheckCommand(context.Background(), build.CheckCommandOptions{
		Command: []string{"g++", "main.o", "-lkernels", "-o", "app"},
		Events: func(e build.Event) {
			if p := e.Problem; p != nil {
				fmt.Println(p.Kind, p.Symbol, p.Fix)
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("it would link:", summary.OK)
}
