package includes

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// A request is a header that a file asks for, whether or not the preprocessor reaches that line.
type request struct {
	name   string
	quoted bool // "name", not <name>
	next   bool // #include_next, which goes on past a match
	probe  bool // __has_include, which leaves no trace in a dependency file
}

// A scan is what a file's text says about headers.
type scan struct {
	requests    []request
	computed    bool     // it has an #include MACRO
	probeMacros []string // the macros in its __has_include(MACRO)
	macros      []macro  // its definitions that could be a header's name
	binaries    []string // what its inline assembly embeds
	timed       bool     // it names __DATE__, __TIME__ or __TIMESTAMP__
}

// A macro is a definition such as #define CONFIG "config.h".
type macro struct {
	name   string
	header request
}

var incbin = lazy.Regexp(`\.incbin\s+\\?"([^"\\\n]+)`)

// leadingWord returns the letters, digits and underscores that text starts with, or nil.
func leadingWord(text []byte) []byte {
	end := bytes.IndexFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if end < 0 {
		end = len(text)
	}
	if end == 0 {
		return nil
	}
	return text[:end]
}

func namesTime(text []byte) bool {
	// Headers are full of underscores, so a search that starts with one is slow.
	return bytes.Contains(text, []byte("DATE__")) && bytes.Contains(text, []byte("__DATE__")) ||
		bytes.Contains(text, []byte("TIME")) && (bytes.Contains(text, []byte("__TIME__")) || bytes.Contains(text, []byte("__TIMESTAMP__")))
}

// scanText errs on the side of finding too much, which costs at most a needless rebuild.
func scanText(text []byte) *scan {
	s := &scan{timed: namesTime(text)}
	if bytes.Contains(text, []byte(".incbin")) {
		for _, match := range incbin().FindAllSubmatch(text, -1) {
			s.binaries = append(s.binaries, string(match[1]))
		}
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\\\r\n"), nil), []byte("\\\n"), nil)
	for line := range bytes.Lines(text) {
		if directive, ok := bytes.CutPrefix(skipBlanks(line), []byte("#")); ok {
			s.addDirective(skipBlanks(directive))
		}
	}
	return s
}

func (s *scan) addDirective(directive []byte) {
	keyword := leadingWord(directive)
	rest := skipBlanks(directive[len(keyword):])
	switch string(keyword) {
	case "include", "include_next", "import", "embed":
		header, ok := headerName(rest)
		header.next = string(keyword) == "include_next"
		if ok {
			s.requests = append(s.requests, header)
		}
		s.computed = s.computed || !ok
	case "define":
		name := leadingWord(rest)
		if header, ok := headerName(skipBlanks(rest[len(name):])); ok {
			s.macros = append(s.macros, macro{string(name), header})
		}
		s.addProbes(rest, false)
	case "if", "elif":
		s.addProbes(rest, true)
	}
}

// addProbes also finds the wrappers that libraries define, such as _CCCL_HAS_INCLUDE(<x>). In a condition, a
// header's name can only be meant for a probe, whatever the macro is called.
func (s *scan) addProbes(text []byte, condition bool) {
	for {
		before, after, ok := bytes.Cut(text, []byte("("))
		if !ok {
			return
		}
		text = after
		callee := strings.TrimSuffix(strings.ToLower(string(bytes.TrimRight(before, " \t"))), "_next")
		isProbe := strings.HasSuffix(callee, "has_include") || strings.HasSuffix(callee, "has_embed")
		if !isProbe && (!condition || strings.HasSuffix(callee, "has_warning")) {
			continue
		}
		argument := skipBlanks(after)
		if header, ok := headerName(argument); ok {
			header.probe = true
			s.requests = append(s.requests, header)
		} else if name := leadingWord(argument); name != nil && isProbe {
			s.probeMacros = append(s.probeMacros, string(name))
		}
	}
}

// headerName reads "name" or <name> at the start of text.
func headerName(text []byte) (request, bool) {
	const longest = 4096
	if len(text) == 0 || text[0] != '"' && text[0] != '<' {
		return request{}, false
	}
	closer := byte('>')
	if text[0] == '"' {
		closer = '"'
	}
	length := bytes.IndexByte(text[1:min(len(text), longest)], closer)
	if length <= 0 {
		return request{}, false
	}
	return request{name: string(text[1 : 1+length]), quoted: closer == '"'}, true
}

// skipBlanks drops leading spaces and /* comments */.
func skipBlanks(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\f\v")
		comment, ok := bytes.CutPrefix(text, []byte("/*"))
		if !ok {
			return text
		}
		_, text, _ = bytes.Cut(comment, []byte("*/"))
	}
}
