package migrate

import (
	"slices"
	"strings"
)

// hoist moves what all targets share to [cuda], the profiles and [defaults].
func (c *converter) hoist() {
	if len(c.targets) == 0 {
		return
	}
	c.hoistArch()
	if c.guessing {
		c.spreadCommonIncludes()
	}
	for _, e := range c.shared() {
		i := slices.IndexFunc(c.doc.profiles, func(p *table) bool { return p.name == e.when.profile })
		if i < 0 && len(c.targets) == 1 || i >= 0 && c.isOverridden(e, parentOf(c.doc.profiles[i])) {
			continue
		}
		for _, t := range c.targets {
			t.take(func(own entry) bool { return own.fact == e.fact })
		}
		if e.when.profile = ""; i >= 0 {
			c.doc.profiles[i].add(e)
		} else {
			c.doc.defaults.add(e)
		}
	}
}

// isOverridden reports whether a target has a value that would win over an entry of a profile.
func (c *converter) isOverridden(e entry, parent string) bool {
	return slices.ContainsFunc(c.targets, func(t *target) bool {
		return slices.ContainsFunc(t.list, func(own entry) bool {
			rival := e.key.isSingle() || e.key == keyArch || e.key == keyDefines && macroName(own.text) == macroName(e.text)
			return own.key == e.key && rival && (own.when.profile == "" || own.when.profile == parent)
		})
	})
}

func (c *converter) shared() (shared []entry) {
	ordered := map[key]bool{} // the lists in which an entry has stayed behind, which later ones may not overtake
	for _, e := range c.targets[0].list {
		lacks := func(t *target) bool { return !t.set[e.fact] || e.key == keyInclude && c.overtakes(e, t) }
		if e.key.isTargets() || e.key == keyDeps && c.names[strings.ToLower(e.text)] > 0 || e.when.files != "" || ordered[e.key] || slices.ContainsFunc(c.targets, lacks) {
			ordered[e.key] = e.key == keyLibs || e.key == keyLinkFlags
			continue
		}
		shared = append(shared, e)
	}
	return shared
}

// spreadCommonIncludes gives every target a folder that most have, if its headers can hide no others.
func (c *converter) spreadCommonIncludes() {
	users := map[fact]int{}
	for _, t := range c.targets {
		for _, e := range t.list {
			if users[e.fact]++; e.key != keyInclude || users[e.fact] != max(3, len(c.targets)/2+1) {
				continue
			}
			if !slices.ContainsFunc(c.targets, func(other *target) bool { return c.wouldHide(e.text, other.texts(keyInclude)) }) {
				for _, other := range c.targets {
					other.add(e)
				}
			}
		}
	}
}

// overtakes reports whether an include folder, if searched first, would hide a header of one that comes before it.
func (c *converter) overtakes(e entry, t *target) bool {
	dirs := t.texts(keyInclude)
	return c.wouldHide(e.text, dirs[:slices.Index(dirs, e.text)])
}

func (c *converter) wouldHide(dir string, others []string) bool {
	return slices.ContainsFunc(others, func(own string) bool {
		return own != dir && slices.ContainsFunc(c.disk.Names(dir), func(name string) bool { return c.find(own+"/"+name) != "" })
	})
}

func (c *converter) hoistArch() {
	var arch entries
	isArch := func(e entry) bool { return e.key == keyArch && e.when == condition{} }
	for _, t := range c.targets {
		if i := slices.IndexFunc(t.list, isArch); i >= 0 {
			arch.add(t.list[i])
		} else if len(t.builds[0].side(true)) > 0 {
			return
		}
	}
	if len(arch.list) == 1 {
		c.doc.cuda.add(arch.list...)
		for _, t := range c.targets {
			t.take(isArch)
		}
	}
}
