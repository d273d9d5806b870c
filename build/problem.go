package build

import (
	"github.com/cudabuild/cudabuild/build/internal/migrate"
	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/build/internal/remotecache"
)

// A Problem says what is wrong, where, and what to do, in the user's words. A pointer to one is an error. Its fields are:
//
//	Kind         ProblemKind
//	Severity     Severity
//	At           Place
//	Target       string
//	Cause        string   // one sentence
//	Details      []Detail
//	Fix          string
//	Symbol       string   // demangled
//	Mangled      string   // as the linker sees it
//	ReferencedBy []string // the source files, or else objects, that use Symbol
type Problem = problem.Problem

// A Place has the fields File, Line, and Text, which is the line itself. Any may be unknown.
// File is relative to the project's folder when inside it.
type Place = problem.Place

// A Detail is one line of evidence. It has a Label, such as "used by", and a Text.
type Detail = problem.Detail

// ProblemKind is a string that classifies a Problem. docs/link-errors.md lists the kinds of the symbol check.
type ProblemKind = problem.Kind

// The kinds of Problem that are not about a link.
const (
	KindUsage         = problem.Usage         // what was asked for makes no sense
	KindManifest      = problem.Manifest      // a manifest is wrong, or missing
	KindToolchain     = problem.Toolchain     // a tool or a library is missing, or unfit
	KindSystem        = problem.System        // the machine has a fault, such as a full disk
	KindRemoteCache   = remotecache.Kind      // a warning: the remote cache has a fault
	KindImport        = draft.Import          // Import cannot read the project
	KindChanged       = migrate.Changed       // a warning: the new manifest does something differently
	KindNotTranslated = migrate.NotTranslated // a warning: the new manifest lacks something
)

// Severity is a string that says whether a Problem stops the build.
type Severity = problem.Severity

// The severities.
const (
	SeverityError   = problem.Error
	SeverityWarning = problem.Warning
)

// Problems returns what an error of this package has to say: at least one Problem, unless it is nil.
func Problems(err error) []*Problem { return problem.In(err) }
