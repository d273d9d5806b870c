package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cudabuild/cudabuild/build"
	"github.com/cudabuild/cudabuild/cmd/cudabuild/internal/ui"
)

func (a *app) cacheCommand() *cobra.Command {
	show := func(options build.CacheOptions) func(*cobra.Command, []string) error {
		return a.action(func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage(fmt.Sprintf("cache does not take %q", args[0]), "write cache stats, cache trim or cache clear")
			}
			stats, err := a.machine().Cache(cmd.Context(), options)
			if err == nil {
				a.screen().Print(ui.Cache(stats))
			}
			return err
		})
	}
	changes := map[string]string{noDryRun: ""}
	cmd := &cobra.Command{Use: "cache", Short: "Measure, trim or clear the cache of compiled objects", RunE: show(build.CacheOptions{})}
	cmd.AddCommand(
		&cobra.Command{Use: "stats", Short: "Show the cache's size and hits", RunE: show(build.CacheOptions{})},
		&cobra.Command{Use: "trim", Short: "Shrink the cache to CUDABUILD_CACHE_SIZE", Annotations: changes, RunE: show(build.CacheOptions{Trim: true})},
		&cobra.Command{Use: "clear", Short: "Empty the cache; installed toolkits stay", Annotations: changes, RunE: show(build.CacheOptions{Clear: true})},
	)
	for _, each := range append(cmd.Commands(), cmd) {
		each.ValidArgsFunction = cobra.NoFileCompletions
	}
	return cmd
}
