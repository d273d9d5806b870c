// Package typo finds the word that a user meant.
package typo

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate that word is most likely a misspelling of.
func Closest(word string, candidates []string) (string, bool) {
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if gap := len(word) - len(candidate); gap >= bestDistance || -gap >= bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance && distance < max(len(word), len(candidate)) {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}
