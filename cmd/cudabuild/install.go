package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cudabuild/cudabuild/build"
)

func (a *app) installCommand() *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:               "install --prefix DIR [TARGET...]",
		Short:             "Build, then install programs, libraries, headers, and files for pkg-config and CMake",
		ValidArgsFunction: a.completeTargets(allTargets),
		RunE: a.projectAction(func(ctx context.Context, project *build.Project, targets []string) error {
			options := build.InstallOptions{Prefix: withHome(prefix), DestDir: os.Getenv("DESTDIR")}
			return verdict(project.Install(ctx, a.request(targets), options))
		}),
	}
	cmd.Flags().StringVar(&prefix, "prefix", "", "install below `DIR`, which is itself below $DESTDIR if that is set")
	_ = cmd.MarkFlagDirname("prefix") // fails only for an unknown flag
	return cmd
}

// withHome does what no shell does after the = of --prefix=~/.local.
func withHome(dir string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(dir)+"/", "~/") {
		return home + dir[1:]
	}
	return dir
}
