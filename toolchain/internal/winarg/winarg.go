// Package winarg writes arguments as Windows programs read them: in a variable, or in a response file.
package winarg

import (
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// Backslashes are special only before a double quote, and the closing one counts.
var quoteOrEnd = lazy.Regexp(`(\\*)("|$)`)

// quote returns an argument as one word of a command line.
func quote(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\r\n\"") {
		return arg
	}
	return `"` + quoteOrEnd().ReplaceAllStringFunc(arg, func(run string) string {
		if backslashes, ok := strings.CutSuffix(run, `"`); ok {
			return backslashes + backslashes + `\"`
		}
		return run + run
	}) + `"`
}

// Join returns the arguments as one line.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quote(arg)
	}
	return strings.Join(words, " ")
}

// Lines returns the arguments on short lines, since the linker limits their length. What may be an option's value
// stays on the option's line, as cl demands.
func Lines(args []string) string {
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "/") || strings.HasPrefix(arg, "-") }
	var text strings.Builder
	for i, arg := range args {
		end := "\r\n"
		if i+1 < len(args) && isOption(arg) && !isOption(args[i+1]) {
			end = " "
		}
		text.WriteString(quote(arg) + end)
	}
	return text.String()
}

// ResponseFile returns Lines in UTF-16 with a byte-order mark. Without one, the tools assume the local code page.
func ResponseFile(args []string) string {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(Lines(args)) // bad bytes are replaced
	return text
}
