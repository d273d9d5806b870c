package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

func TestCommandsAndFlagsAreAsListed(t *testing.T) {
	var lines []string
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		lines = append(lines, command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			words := []string{command.CommandPath(), "--" + flag.Name}
			if flag.Shorthand != "" {
				words = append(words, "-"+flag.Shorthand)
			}
			if flag.NoOptDefVal == "" {
				words = append(words, "VALUE")
			}
			lines = append(lines, strings.Join(words, " "))
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit((&app{}).rootCommand())
	testenv.Listing(t, "../../api/commands.txt", lines)
}
