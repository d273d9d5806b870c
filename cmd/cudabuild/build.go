package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cudabuild/cudabuild/build"
)

func (a *app) buildCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "build [TARGET...]",
		Short:             "Build the targets, or all of them",
		ValidArgsFunction: a.completeTargets(allTargets),
		RunE:              a.projectAction(a.build),
	}
}

func (a *app) build(ctx context.Context, project *build.Project, targets []string) error {
	return verdict(project.Build(ctx, a.request(targets)))
}
