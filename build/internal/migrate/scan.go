package migrate

import (
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/migrate/draft"
	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/build/internal/source"
)

// A scanned file is what one source or header says, without being compiled.
type scanned struct {
	path        string
	includes    []mention
	libraries   []mention      // of #pragma comment(lib)
	words       map[string]int // each identifier, and its first line
	macros      []mention      // those that it defines
	deviceWords []string       // its macros that stand for __device__
	openMP      bool
	launch      int    // the line of its first kernel launch
	module      string // the Python module that it defines
	regions     []region
	symbols     []symbol
}

// A mention is a name on a line of the preprocessor.
type mention struct {
	name   string
	line   int
	quoted bool
}

// A region runs from its line to the next region's, under one #if.
type region struct {
	line  int
	guard *guard
}

// A guard is one branch of an #if.
type guard struct {
	outer   *guard
	macro   string // empty if the test is more than one macro
	negated bool
}

// A symbol is a function or variable that other files may see.
type symbol struct {
	name     string // with its innermost scope
	bare     string
	overload string
	line     int
	defined  bool
	repeats  bool     // it is inline, a template or static, so other files may define it too
	marks    []string // the words before its name
	calls    []string // the identifiers in its body or its initial value
	launches bool
}

func (s *scanned) place(line int) problem.Place { return problem.Place{File: s.path, Line: line} }

// scan reads a file once. One that cannot be read says nothing: the compiler will explain.
func (c *converter) scan(file string) *scanned {
	if s, ok := c.scanned[file]; ok {
		return s
	}
	text, _ := draft.ReadText(file)
	s := scanText(file, text)
	c.scanned[file] = s
	return s
}

func scanText(file, text string) *scanned {
	s := &scanned{path: file, words: map[string]int{}}
	s.readWords(text)
	s.readDirectives(text)
	for _, d := range source.Parse(text).Declarations {
		s.symbols = append(s.symbols, symbolOf(d))
	}
	return s
}

func isIdentifier(word string) bool {
	return word != "" && (word[0] == '_' || word[0] >= 0x80 || word[0]|0x20 >= 'a' && word[0]|0x20 <= 'z')
}

func (s *scanned) note(word string, line int) {
	if _, seen := s.words[word]; !seen && isIdentifier(word) {
		s.words[strings.Clone(word)] = line
	}
}

func (s *scanned) readWords(text string) {
	var last [3]string
	for word, line := range source.Tokens(text) {
		s.note(word, line)
		switch {
		case s.launch == 0 && isLaunch(last, word):
			s.launch = line
		case last[1] == "PYBIND11_MODULE" && last[2] == "(":
			s.module = word
		case strings.HasPrefix(word, "PyInit_"):
			s.module = strings.TrimPrefix(word, "PyInit_")
		}
		last = [3]string{last[1], last[2], word}
	}
}

func isLaunch(last [3]string, word string) bool {
	return word == "<" && last[2] == "<" && last[1] == "<" && last[0] != "operator" && last[0] != "<"
}

func (s *scanned) readDirectives(text string) {
	var open *guard
	for d := range source.Directives(text) {
		var words []string
		if d.Keyword != "include" {
			for word := range source.Tokens(strings.ReplaceAll(d.Rest, "#", " ")) {
				words = append(words, word)
				s.note(word, d.Line)
			}
		}
		if next := nextGuard(open, d.Keyword, words); next != open {
			open, s.regions = next, append(s.regions, region{d.Line, next})
		}
		s.readDirective(d, words, open)
	}
}

func (s *scanned) readDirective(d source.Directive, words []string, open *guard) {
	switch {
	case d.Keyword == "include" && d.Rest != "" && strings.Contains(`"<`, d.Rest[:1]):
		if end := strings.IndexAny(d.Rest[1:], `">`); end > 0 {
			s.includes = append(s.includes, mention{d.Rest[1 : 1+end], d.Line, d.Rest[0] == '"'})
		}
	case len(words) == 0:
	case d.Keyword == "define":
		if open != nil && open.negated && open.macro == words[0] {
			open.macro, open.negated = "1", false // the file's guard, or a default
		}
		s.macros = append(s.macros, mention{name: words[0], line: d.Line})
		if slices.Contains(words, "__device__") {
			s.deviceWords = append(s.deviceWords, words[0])
		}
	case d.Keyword == "pragma" && words[0] == "omp":
		s.openMP = true
	case d.Keyword == "pragma" && len(words) > 2 && words[0] == "comment" && words[2] == "lib":
		if parts := strings.Split(d.Rest, `"`); len(parts) == 3 {
			s.libraries = append(s.libraries, mention{name: strings.ReplaceAll(parts[1], `\\`, "/"), line: d.Line})
		}
	}
}

func nextGuard(open *guard, keyword string, words []string) *guard {
	switch {
	case keyword == "if" || keyword == "ifdef" || keyword == "ifndef":
		return newGuard(open, keyword == "ifndef", words)
	case open == nil:
	case keyword == "else":
		return &guard{open.outer, open.macro, !open.negated}
	case keyword == "elif":
		return &guard{outer: open.outer}
	case keyword == "endif":
		return open.outer
	}
	return open
}

func newGuard(outer *guard, negated bool, words []string) *guard {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return among(word, "defined ( )") })
	if len(words) == 2 && words[0] == "!" {
		words, negated = words[1:], true
	}
	if len(words) == 1 {
		return &guard{outer, words[0], negated}
	}
	if !slices.ContainsFunc(words, func(word string) bool { return word != "|" && !among(word, windowsMacros) }) {
		return &guard{outer, "_WIN32", negated}
	}
	return &guard{outer: outer}
}

const windowsMacros = "WIN32 _WIN32 WIN64 _WIN64 __WIN32__ _MSC_VER _WINDOWS Q_OS_WIN"

// A likelihood is what is known of whether a line is compiled.
type likelihood int

const (
	never likelihood = iota
	perhaps
	surely
)

// compiles judges a line for Linux, given the macros that are known to be defined.
func (s *scanned) compiles(line int, defined map[string]bool) likelihood {
	const deepest = 64
	i := sort.Search(len(s.regions), func(i int) bool { return s.regions[i].line >= line })
	if i == 0 {
		return surely
	}
	result := surely
	for g, depth := s.regions[i-1].guard, 0; g != nil && depth < deepest; g, depth = g.outer, depth+1 {
		holds := defined[g.macro] || among(g.macro, "1 __cplusplus __linux__ __linux __unix__ __GNUC__ Q_OS_LINUX Q_OS_UNIX")
		switch {
		case g.macro == "" || among(g.macro, "__CUDACC__ __CUDA_ARCH__ __NVCC__"):
			result = perhaps
		case holds == g.negated:
			return never
		}
	}
	return result
}

func symbolOf(d source.Declaration) symbol {
	s := symbol{name: d.Name, bare: d.Name, overload: d.Overload(), line: d.Line, defined: d.Defined}
	if d.Scope != "" {
		s.name = path.Base(strings.ReplaceAll(d.Scope, "::", "/")) + "::" + d.Name
	}
	s.marks = slices.Collect(d.Head())
	if at := slices.Index(s.marks, d.Name); at >= 0 {
		if !d.Function {
			s.calls = slices.Clone(s.marks[at+1:])
		}
		s.marks = s.marks[:at]
	}
	isConstant := !d.Function && !s.marked("extern") && (s.marked("const") || s.marked("constexpr"))
	isMacroCall := d.Function && len(s.marks) == 0 && !strings.Contains(d.Scope, strings.TrimPrefix(d.Name, "~"))
	s.repeats = d.Internal || d.Inline || d.Member || isConstant || isMacroCall && d.Name != "main" || s.marked("template")
	if d.Internal || isConstant || s.marked("namespace") {
		s.name, s.repeats = "", true
	}
	var last [3]string
	for word := range d.Body() {
		s.launches = s.launches || isLaunch(last, word)
		if last = [3]string{last[1], last[2], word}; isIdentifier(word) {
			s.calls = append(s.calls, word)
		}
	}
	slices.Sort(s.calls)
	s.calls = slices.Clone(slices.Compact(s.calls))
	return s
}

func (s symbol) marked(word string) bool { return slices.Contains(s.marks, word) }

// exclusive returns what no other file of a program may also define, each with its overload.
func (s *scanned) exclusive(defined map[string]bool) []string {
	var names []string
	for _, symbol := range s.symbols {
		switch {
		case !symbol.defined || symbol.repeats || s.compiles(symbol.line, defined) != surely:
		case symbol.name == "main":
			names = append(names, "main")
		default:
			names = append(names, symbol.name+symbol.overload)
		}
	}
	return names
}

// among reports whether a word is in a list that spaces separate.
func among(word, list string) bool { return draft.Among(word, list) }
