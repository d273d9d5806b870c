package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Listing holds some lines to a checked-in file. With CUDABUILD_TEST_UPDATE set it adds the new ones, and never
// removes one: each is a promise to users.
func Listing(t testing.TB, path string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(lines, line) {
			t.Errorf("%s promises what is gone: %s", path, line)
		}
	}
	added := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(listed, line) })
	if len(added) == 0 {
		return
	}
	if os.Getenv("CUDABUILD_TEST_UPDATE") == "" {
		t.Fatalf("%s lacks these; if they are to stay for ever, run this test with CUDABUILD_TEST_UPDATE=1:\n%s", path, strings.Join(added, "\n"))
	}
	all := slices.Sorted(slices.Values(append(listed, added...)))
	if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
}
