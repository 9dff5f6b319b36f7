package charts

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/findings"
	"rxelab/lab/results"
)

// WriteMarkdown gives the findings, the medians, the breakdown and the environment, for a mail or a
// bug tracker. Its lines are short and its tables aligned, so it also reads as plain text. It names the
// files of the machine that measured without their folders.
func WriteMarkdown(w io.Writer, folders ...*results.Folder) error {
	if len(folders) == 0 {
		return errNothing
	}
	d := newDataset(folders)
	m := &markdown{paths: d.withoutFolders()}
	m.heading(1, "rxelab: "+d.title())
	for _, question := range d.questions() {
		m.line("%s", question)
	}
	m.line("%s", d.measured())
	for _, w := range d.warnings() {
		m.line("**%s** %s", w.Lead, w.Text)
	}
	sources := d.sources()
	for _, s := range sources {
		m.line("%s: %s. %s.", s.Name, strings.Join(s.Conditions, ". "),
			fmt.Sprintf("Runs: %d measured, %d failed, %d skipped, %d not made", s.OK, s.Failed, s.Skipped, s.Left))
	}
	m.findings(d.findingsToSend())
	for _, view := range d.views() {
		m.heading(2, view.Title)
		for _, answer := range view.Answers {
			m.line("%s", answer)
		}
		m.table(withoutSpreads(view.Tables[0]))
		m.line("%s", view.Text)
	}
	for _, t := range d.comparison().Tables {
		m.table(t)
	}
	m.heading(2, "Medians")
	m.line("The CPU is that of both nodes together.")
	medians := withoutSpreads(d.medians())
	for i, title := range medians.Head {
		medians.Head[i].Text = strings.Replace(title.Text, ", both nodes", "", 1)
	}
	m.table(medians)
	if shares := d.shareTable(); shares.Rows != nil {
		m.table(shares)
	}
	m.doubts(sources, d)
	for _, s := range sources {
		m.heading(2, "The environment of "+s.Name)
		m.environment(s.Environment)
		m.line("It started on %s, with build %s of rxelab. This command repeats it:", s.Started, s.Build)
		m.command(s.Command)
	}
	_, err := io.WriteString(w, m.String())
	return err
}

// withoutFolders shortens the paths that the plans name to their last parts.
func (d *dataset) withoutFolders() *strings.Replacer {
	var paths []string
	for _, folder := range d.folders {
		p := folder.Manifest.Plan
		paths = slices.Concat(paths, []string{p.DriverSource, p.Patches}, p.Named(axis.Kernel), p.Named(axis.Modules), p.Named(axis.ServerModules))
		if p.Source != nil {
			paths = append(paths, p.Source.Name)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) }) // One can begin with another.
	var pairs []string
	for _, name := range paths {
		if path.IsAbs(name) && name != "/" {
			pairs = append(pairs, name, path.Base(name))
		}
	}
	return strings.NewReplacer(pairs...)
}

// findingsToSend leaves out of a verdict on a driver what is about the lab or the kernel in general.
func (d *dataset) findingsToSend() []finding {
	ofDriver := slices.ContainsFunc(d.comparisons, func(c comparison) bool { return c.a == c.b })
	return slices.DeleteFunc(d.findings(), func(f finding) bool { return ofDriver && (f.Kind == findings.CRC || f.Kind == findings.Next) })
}

// withoutSpreads leaves out how far the repeats lie apart, or no mail would be wide enough.
func withoutSpreads(t table) table {
	for _, r := range t.Rows {
		for i := 1; i < len(r.Entries); i++ {
			r.Entries[i].Remark = ""
		}
	}
	return t
}

func (m *markdown) findings(found []finding) {
	if len(found) > 0 {
		m.heading(2, "Findings")
		m.line("A range in brackets is a 95% interval.")
	}
	for i, f := range found {
		m.item(fmt.Sprint(i+1, "."), "**%s** %s", f.Lead, f.Text+f.Caveat())
		if f.Command != "" {
			m.command(f.Command)
		}
	}
}

func (m *markdown) doubts(sources []source, d *dataset) {
	unmeasured := d.unmeasured()
	if len(unmeasured) > 0 || slices.ContainsFunc(sources, func(s source) bool { return len(s.Doubts) > 0 }) {
		m.heading(2, "Doubts and failures")
	}
	for _, s := range sources {
		for _, doubted := range s.Doubts {
			m.item("-", "In %s of %s, %s.", figure.Count(doubted.Runs, "run"), s.Name, doubted.Kind.Meaning())
		}
	}
	for _, t := range unmeasured {
		m.item("-", "%s %s:", fmt.Sprint(t.Runs), string(t.Status))
		m.code(t.Reason)
	}
}

// environment gives a fact only once if it holds for both nodes.
func (m *markdown) environment(t table) {
	for _, r := range t.Rows {
		if fact, client, server := r.Entries[0].Text, r.Entries[1].Text, r.Entries[2].Text; client == server {
			m.item("-", "%s: %s", fact, client)
		} else {
			m.item("-", "%s: %s on the client, and %s on the server", fact, client, server)
		}
	}
}
