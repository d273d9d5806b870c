package main

import (
	"github.com/spf13/cobra"

	"github.com/cudabuild/cudabuild/build"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "schema",
		Short:             "Print a JSON Schema for cudabuild.toml, for editors",
		Example:           "  cudabuild schema > cudabuild.schema.json",
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := build.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
