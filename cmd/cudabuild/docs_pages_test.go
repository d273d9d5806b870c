package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../..")

// A page is what the tests need of one Markdown file of the manual.
type page struct {
	name, text            string
	blocks                []block
	spans, links, anchors []string
	rows                  map[string][][]string // by the table's first heading: the code spans of each row's first cell
}

type block struct {
	language string
	lines    []string
}

func (b block) String() string { return strings.Join(b.lines, "\n") + "\n" }

func readManual(t *testing.T) map[string]*page {
	pages := map[string]*page{}
	for _, pattern := range []string{"README.md", "CONTRIBUTING.md", "docs/*.md", "examples/*/README.md"} {
		names, err := fs.Glob(repository, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		for _, name := range names {
			pages[name] = parsePage(name, readRepository(t, name))
		}
	}
	return pages
}

func readRepository(t *testing.T, name string) string {
	data, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func parsePage(name, markdown string) *page {
	p := &page{name: name, text: markdown, rows: map[string][][]string{}}
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	for _, node := range nodesUnder(document) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), linesOf(node, source)})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{"", linesOf(node, source)})
		case *ast.CodeSpan:
			p.spans = append(p.spans, textOf(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchorOf(textOf(node, source)))
		case *tables.TableRow:
			heading := textOf(node.Parent().FirstChild().FirstChild(), source)
			p.rows[heading] = append(p.rows[heading], spansUnder(node.FirstChild(), source))
		}
	}
	return p
}

func nodesUnder(parent ast.Node) (nodes []ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(append(nodes, child), nodesUnder(child)...)
	}
	return nodes
}

func linesOf(node ast.Node, source []byte) []string {
	return strings.Split(strings.TrimSuffix(string(node.Lines().Value(source)), "\n"), "\n")
}

func textOf(parent ast.Node, source []byte) string {
	var all strings.Builder
	for _, node := range nodesUnder(parent) {
		if piece, ok := node.(*ast.Text); ok {
			all.Write(piece.Value(source))
		}
	}
	return strings.ReplaceAll(all.String(), "\n", " ")
}

func spansUnder(parent ast.Node, source []byte) (spans []string) {
	for _, node := range nodesUnder(parent) {
		if node.Kind() == ast.KindCodeSpan {
			spans = append(spans, textOf(node, source))
		}
	}
	return spans
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf follows GitHub.
func anchorOf(heading string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

// follow returns the file and the anchor that a relative link leads to.
func (p *page) follow(link string) (file, anchor string) {
	file, anchor, _ = strings.Cut(link, "#")
	if file == "" {
		return p.name, anchor
	}
	return path.Join(path.Dir(p.name), file), anchor
}

// names reports whether a code span holds the whole word.
func (p *page) names(word string) bool {
	whole := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(word) + `($|[^\w-])`)
	return slices.ContainsFunc(p.spans, whole.MatchString)
}

func TestManualLinksResolve(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor := p.follow(link)
			if _, err := fs.Stat(repository, file); err != nil {
				t.Errorf("%s: %s leads to no file", p.name, link)
			} else if anchor != "" && (pages[file] == nil || !slices.Contains(pages[file].anchors, anchor)) {
				t.Errorf("%s: %s leads to no heading", p.name, link)
			}
		}
		if path.Dir(p.name) == "docs" && !slices.Contains(pages["README.md"].links, p.name) {
			t.Errorf("README.md does not list %s", p.name)
		}
	}
}

func TestContributingNamesWhatExists(t *testing.T) {
	place := regexp.MustCompile(`^(\.ci|api|build|cmd|docs|examples|graph|internal|toolchain)/[\w./*-]+$|^[\w.-]+\.(go|yaml|md)$`)
	identifier := regexp.MustCompile(`^[a-z]+\.[A-Z]\w*$|^[a-z]+[A-Z]\w*$|^[A-Z][a-z]+\w*$`)
	code := sources(t, "**/*.go")
	contributing := readManual(t)["CONTRIBUTING.md"]
	for _, match := range regexp.MustCompile("`(\\w+)`,?\\sin\\s`([\\w/]+\\.go)`").FindAllStringSubmatch(contributing.text, -1) {
		if !strings.Contains(readRepository(t, match[2]), match[1]) {
			t.Errorf("%s has no %s", match[2], match[1])
		}
	}
	for _, span := range contributing.spans {
		if found, _ := fs.Glob(repository, strings.TrimSuffix(span, "/")); place.MatchString(span) && len(found) == 0 {
			t.Errorf("there is no %s", span)
		}
		if identifier.MatchString(span) && !regexp.MustCompile(`\b`+regexp.QuoteMeta(span)+`\b`).MatchString(code) {
			t.Errorf("the code has no %s", span)
		}
	}
}
