package toolchain

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

func TestCleanUp(t *testing.T) {
	for _, c := range []struct {
		always, succeeded bool
		want              string
	}{
		{succeeded: true, want: "a.o a.o.d a.o.tmp b.o.tmp"},
		{succeeded: true, always: true, want: "a.o a.o.d b.o.tmp"},
		{want: "a.o b.o.tmp"},
	} {
		dir := t.TempDir()
		testenv.WriteFiles(t, dir, map[string]string{"a.exp": "", "a.o": "", "a.o.d": "", "a.o.tmp": "", "b.o.tmp": ""})
		Command{
			toolchain: &Toolchain{finder: NewFinder(Options{Dir: dir})},
			litter:    litter{files: []string{"a.exp"}, scratch: "a.o.", depfile: "a.o.d", always: c.always},
		}.CleanUp(c.succeeded)
		left, err := fs.Glob(os.DirFS(dir), "*")
		if got := strings.Join(left, " "); err != nil || got != c.want {
			t.Errorf("%+v: left %s, %v", c, got, err)
		}
	}
}
