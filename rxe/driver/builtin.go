package driver

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Optimized names rxelab's own series, which is experimental. It goes on top of the series "fixes",
// so its first patch has those in front of it.
const Optimized = "optimized"

// TestedOn is the oldest release of Linux for which Optimized was written and tested.
const TestedOn = "6.12.122"

// newest is the newest release of Linux for which a series was written.
const newest = "7.3.8"

// fixes names rxelab's series that mends the faults which `rxelab check` finds in the newest stock rxe.
const fixes = "fixes"

// upstream names the patches of Optimized that a maintainer could take, and the change to UDP that they need.
const upstream = "upstream"

// port is the version of Linux that has its own form of some patches, in a folder of this name beside them.
const port = "6.12"

// ourSeries is a series that is built in.
type ourSeries struct {
	name    string
	release string   // of Linux, for which it was written
	files   []string // patterns that match its patches
	base    string   // another series, which is applied with its first patch
}

const bothReleases = TestedOn + " and " + newest

var ownSeries = map[string]ourSeries{
	fixes:     {name: fixes, release: newest, files: []string{"fixes/*.patch"}},
	Optimized: {name: Optimized, release: bothReleases, base: fixes, files: []string{"optimized/*.patch"}},
	upstream:  {name: upstream, release: bothReleases, base: fixes, files: []string{"optimized/000[1-6]-*.patch", "upstream/*.patch"}},
}

//go:embed fixes/*.patch optimized/*.patch optimized/6.12 upstream/*.patch
var embedded embed.FS

// IsBuiltIn reports whether a name stands for one of rxelab's own series, in any letter case. A file or a folder
// of that name comes first, except for Optimized.
func IsBuiltIn(name string) bool {
	word := strings.ToLower(name)
	_, err := os.Stat(name)
	return word == Optimized || ownSeries[word].name != "" && err != nil
}

// patches returns the series as it is written for a release of Linux.
func (s ourSeries) patches(release string) (patches []Patch) {
	for _, pattern := range s.files {
		files, _ := fs.Glob(embedded, pattern) // The patterns are well-formed.
		for _, file := range files {
			folder, name := path.Split(file)
			text, err := embedded.ReadFile(path.Join(folder, port, name))
			if err != nil || !strings.HasPrefix(release, port+".") {
				text, _ = embedded.ReadFile(file) // Glob has just found it.
			}
			patches = append(patches, Patch{Name: name, Text: text, ours: s.name})
		}
	}
	if s.base != "" {
		for _, p := range slices.Backward(ownSeries[s.base].patches(release)) {
			patches[0].Text = slices.Concat(p.Text, patches[0].Text)
		}
	}
	return patches
}

// forRelease returns the patches, with rxelab's own as they are written for a release of Linux.
// One that its caller has changed since ReadPatches stays as it is.
func forRelease(patches []Patch, release string) []Patch {
	ported := map[string][]byte{} // by the text that ReadPatches returns
	for _, series := range ownSeries {
		written := series.patches(release)
		for i, p := range series.patches(TestedOn) {
			ported[string(p.Text)] = written[i].Text
		}
	}
	patches = slices.Clone(patches)
	for i, p := range patches {
		if text, found := ported[string(p.Text)]; found && p.ours != "" {
			patches[i].Text = text
		}
	}
	return patches
}
