// Package charts draws stored results as one HTML file, or sums them up in Markdown.
//
// go-echarts builds each chart's options. The page around them is our own
// html/template, since go-echarts' renderer writes strings unescaped and users'
// labels must stay text.
package charts

import (
	"errors"
	"html/template"
	"io"
	"slices"

	"github.com/go-echarts/go-echarts/v2/opts"

	"rxelab/internal/figure"
	"rxelab/internal/terms"
	"rxelab/lab/findings"
	"rxelab/lab/results"
)

var pageTemplate = template.Must(template.New("page.html").
	Funcs(template.FuncMap{"count": figure.Count, "explain": explain, "withWholeFlags": withWholeFlags}).ParseFS(files, "assets/*.html"))

// page is what assets/page.html shows.
type page struct {
	Title, Measured string
	Questions       []string
	Warnings        []warning
	Profiled        bool // some cells have flame graphs
	Sources         []source
	Findings        []finding
	Overview        section
	Filters         []filter
	Sections        []section
	Medians         table
	Troubles        []unmeasuredRuns
	Terms           []terms.Term
	// Unanchored lists the anchors of findings whose chart is not drawn. The page points them at the table of medians.
	Unanchored []string

	Cells   []label
	Details *details

	Style      template.CSS
	Modules    template.HTML
	Library    template.JS
	Licence    string // the library's
	LibraryURL string // if Library is empty
}

var errNothing = errors.New("there are no results to draw")

// Write draws one report from one or more results folders, and returns its findings.
func Write(w io.Writer, folders ...*results.Folder) ([]findings.Finding, error) {
	if len(folders) == 0 {
		return nil, errNothing
	}
	modules, err := importMap()
	if err != nil {
		return nil, err
	}
	data := newDataset(folders)
	var online opts.Initialization
	online.Validate()
	p := page{
		Title: data.title(), Measured: data.measured(), Questions: data.questions(), Warnings: data.warnings(),
		Sources: data.sources(), Findings: data.findings(), Filters: data.filters(), Sections: data.sections(), Medians: data.medians(),
		Troubles: data.unmeasured(), Terms: terms.All, Cells: data.labels(), Details: data.details(),
		Style: template.CSS(asset("assets/page.css")), Modules: modules,
		Library: template.JS(asset(library)), LibraryURL: online.AssetsHost + "echarts.min.js",
		Licence: asset("echarts/dist/NOTICE") + asset("echarts/dist/LICENSE") + asset("echarts/dist/LICENSE-d3") + asset("echarts/dist/LICENSE-zrender"),
	}
	p.Profiled = slices.ContainsFunc(data.cells, cell.profiled)
	p.Overview, p.Unanchored = data.overview(p.Findings), missingAnchors(p.Findings, p.Sections)
	var found []findings.Finding
	for _, f := range p.Findings {
		found = append(found, f.Finding)
	}
	return found, pageTemplate.Execute(w, p)
}
