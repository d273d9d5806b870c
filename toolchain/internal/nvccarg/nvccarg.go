// Package nvccarg keeps text whole on its way through nvcc, which first splits an argument at commas and drops
// backslashes, and then pastes it into a shell command.
package nvccarg

import (
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

var (
	forNVCC         = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `"`, `\"`)
	forDoubleQuotes = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`")
	plainWord       = lazy.Regexp(`^[\w@%+=:,./-]+$`)
)

// Macro returns what to join to -D or -U. nvcc puts it in double quotes, and escapes only those.
func Macro(text string) string { return forNVCC.Replace(forDoubleQuotes.Replace(text)) }

// ToHost returns the arguments that make nvcc pass each flag to the host compiler. nvcc adds no quotes to these.
func ToHost(flags []string) []string {
	args := make([]string, len(flags))
	for i, flag := range flags {
		if !plainWord().MatchString(flag) {
			flag = "'" + strings.ReplaceAll(flag, "'", `'\''`) + "'"
		}
		args[i] = "-Xcompiler=" + forNVCC.Replace(flag)
	}
	return args
}

// ManglesPath reports whether a path would not survive as the value of -I, -isystem or -include.
func ManglesPath(path string) bool { return ManglesSource(path) || strings.ContainsAny(path, ",'") }

// ManglesSource reports whether a source's path would not survive, or would be run as a command.
func ManglesSource(path string) bool { return strings.ContainsAny(path, "$`\\\"\n") }
