package toolchain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
	"github.com/cudabuild/cudabuild/internal/lists"
)

func appendIf(list []string, condition bool, words ...string) []string {
	if condition {
		return append(list, words...)
	}
	return list
}

func prefixed(prefix string, words []string) []string {
	result := make([]string, len(words))
	for i, word := range words {
		result[i] = prefix + word
	}
	return result
}

func without(words, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(unwanted, word) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func submatches(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = lists.AppendNew(found, match[1])
	}
	return found
}

var digitsPattern = lazy.Regexp(`[0-9]+`)

func newestFirst(a, b string) int {
	pad := func(digits string) string { return fmt.Sprintf("%010s", digits) }
	return strings.Compare(digitsPattern().ReplaceAllStringFunc(b, pad), digitsPattern().ReplaceAllStringFunc(a, pad))
}

// lastLine is where a tool that fails usually says why.
func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }
