package main

import (
	"github.com/spf13/cobra"

	"github.com/cudabuild/cudabuild/build"
)

func (a *app) initCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a cudabuild.toml for the sources in a folder, or a starter project",
		Long: `Write a cudabuild.toml for the sources in a folder: a program for each main, and a library for the code that they share.
A folder that has no source, or does not exist, gets a starter project. With -n, the manifest is shown and not written.`,
		Args:              atMost(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			return a.announce(build.Init(cmd.Context(), build.InitOptions{Dir: a.fromDir(dir), Force: force, DryRun: a.flags.dryRun}))
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, forceHelp)
	return cmd
}
