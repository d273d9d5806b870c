package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/build/internal/manifest/glob"
	"github.com/cudabuild/cudabuild/toolchain"
)

// A layer is the evaluated settings of one table whose condition holds. All targets that it reaches share it.
type layer struct {
	table   *table // nil for built-in values
	entries []entry
	perFile bool
	files   []selector // any one of them makes a perFile layer apply

	mentions []mention

	// Its deps, once they are told apart.
	connected bool
	edges     []edge
	builtins  []Builtin
	uses      []*Target
}

// A selector is an entry of `files` or `exclude`.
type selector struct {
	value
	pattern glob.Pattern
}

func (l *layer) get(k *key) []value { return (&table{entries: l.entries}).get(k).values }

func (l *layer) covers(file string) bool {
	return slices.ContainsFunc(l.files, func(s selector) bool { return s.pattern.Match(file) })
}

// layers returns the layer of t, followed by those of its `when` tables that hold.
func (r *resolver) layers(t *table) []*layer {
	if t == nil {
		return nil
	}
	layers := []*layer{r.layer(t)}
	for _, when := range slices.Concat(t.get(keyWhen).tables, t.get(keyTargetWhen).tables, t.get(keyGenerateWhen).tables) {
		if r.holds(when.sub(keyIf)) {
			layers = append(layers, r.layer(when))
		}
	}
	return layers
}

// holds tests all of a condition but its files. The toolkit comes last, since finding it has a cost.
func (r *resolver) holds(condition *table) bool {
	anyOf := func(k *key, test func(string) bool) bool {
		return !condition.has(k) || slices.ContainsFunc(texts(r.values(condition, k)), test)
	}
	return anyOf(keyIfOS, func(os string) bool { return os == r.context.OS }) &&
		anyOf(keyIfCompiler, func(compiler string) bool { return compiler == r.context.Compiler }) &&
		anyOf(keyIfProfile, r.inProfile) &&
		anyOf(keyIfOption, func(text string) bool { return r.optionHolds(condition.file, text) }) &&
		anyOf(keyIfCUDA, r.toolkitIn) &&
		r.found(condition)
}

// found, unlike the other keys, asks for all of its values: they are what a target is about to use.
func (r *resolver) found(condition *table) bool {
	for _, v := range r.values(condition, keyIfFound) {
		name, negated := strings.CutPrefix(v.text, "!")
		if !r.isBuiltin(name) {
			r.report.add(v.at, fmt.Sprintf("there is no built-in dependency %q", name), suggestDep(name, nil, r.context.Builtins))
			return false
		}
		if r.context.Found(name) == negated {
			return false
		}
	}
	return true
}

func (r *resolver) inProfile(name string) bool {
	return slices.ContainsFunc(r.profiles, func(p *profile) bool { return p.name == name })
}

func (r *resolver) optionHolds(f *file, text string) bool {
	test, err := f.optionTest(text)
	if err != nil {
		return false // Load has refused it
	}
	have, err := r.option(f, keyIfOption, test.option)
	if err != nil {
		r.report.addError(test.option.at, err)
	}
	return err == nil && test.holds(have)
}

func (r *resolver) toolkitIn(text string) bool {
	versions, _ := toolchain.ParseVersionRange(text)
	toolkit, found := r.toolkit()
	return found && versions.Contains(toolkit.Version)
}

func (r *resolver) layer(t *table) *layer {
	condition := t.sub(keyIf)
	l := &layer{table: t, perFile: condition.has(keyIfFiles)}
	l.files = r.selectors(t.file.dir, r.values(condition, keyIfFiles))
	for _, e := range t.entries {
		if e.key.shape >= subtable || e.key == keyCommand {
			continue
		}
		r.mentioned = nil
		values := r.values(t, e.key)
		l.mention(r.mentioned, e)
		if len(values) == 0 && len(e.values) > 0 {
			continue
		}
		for i := range values {
			values[i].perFile = l.perFile
			values[i].text = r.locate(t.file.dir, e.key, values[i])
		}
		l.entries = append(l.entries, entry{key: e.key, at: e.at, values: values})
	}
	return l
}

// locate makes the value of a setting that is a path start at the root's folder.
func (r *resolver) locate(dir string, k *key, v value) string {
	text, err := v.text, error(nil)
	switch {
	case r.report.full():
	case (k == keyInclude || k == keySystemInclude || k == keyLibs) && r.isBuilt(r.tree.Join(dir, text)):
		text = r.tree.Join(dir, text)
	case k == keyInclude || k == keySystemInclude:
		text, err = r.folder(dir, text)
	case k == keyLibs:
		text, err = r.library(dir, text)
	case k == keyLibDirs:
		text = r.tree.Join(dir, text)
	}
	if err != nil {
		r.report.addError(v.at, err)
	}
	return text
}

func (r *resolver) selectors(dir string, values []value) []selector {
	var selectors []selector
	for _, v := range values {
		if pattern, err := r.compile(dir, v.text); err != nil {
			r.report.addError(v.at, err)
		} else {
			selectors = append(selectors, selector{v, pattern})
		}
	}
	return selectors
}

// merged is what a stack of layers gives for each key.
type merged map[*key][]value

// merge stacks the layers that apply to a whole target, and those among the others that applies accepts.
func merge(layers []*layer, applies func(*layer) bool) merged {
	m := merged{}
	for _, l := range layers {
		if l.perFile && (applies == nil || !applies(l)) {
			continue
		}
		for _, e := range l.entries {
			switch {
			case e.key == keyDeps || e.key == keySources: // read from the layers themselves
			case e.key.shape == list:
				m[e.key] = append(m[e.key], e.values...)
			default:
				m[e.key] = e.values
			}
		}
	}
	return m
}

func texts(values []value) []string {
	var all []string
	for _, v := range values {
		all = append(all, v.text)
	}
	return all
}

// unique keeps the first of equal items, in place.
func unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
