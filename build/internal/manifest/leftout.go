package manifest

import (
	"fmt"

	"github.com/cudabuild/cudabuild/build/internal/problem"
)

// A LeftOut is a target or a generate step whose own condition does not hold.
type LeftOut struct {
	Name string
	At   problem.Place // its if
}

func (l *LeftOut) fault() error {
	return &fault{
		cause: fmt.Sprintf("%s is left out of this build, since its condition at %s does not hold", l.Name, l.At),
		fix:   "give this target the same if, or move this under a when that has it",
	}
}

// leaveOut tests the targets' own conditions.
func (r *resolver) leaveOut(targets []declaration) (left []*LeftOut) {
	r.declared, r.leftOut = make(map[string]declaration, len(targets)), map[string]*LeftOut{}
	for _, d := range targets {
		r.declared[d.Name] = d
	}
	for _, d := range targets {
		if !r.holds(d.table.sub(keyIf)) {
			r.leftOut[d.Name] = &LeftOut{d.Name, d.table.get(keyIf).at}
			left = append(left, r.leftOut[d.Name])
		}
	}
	return left
}
