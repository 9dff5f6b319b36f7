package charts

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"

	"rxelab/internal/terms"
)

// flagName matches a flag of the command line, which a browser would break at its dashes.
var flagName = regexp.MustCompile(`\B--[a-z][a-z-]{0,23}`)

// explain escapes a text, and makes each term in it a button that shows the term's meaning.
func explain(text string) template.HTML {
	var html strings.Builder
	done := 0
	for _, use := range terms.In(text) {
		// A line can break on either side of a button, so the punctuation beside one is tied to it.
		start := done + len(strings.TrimRight(text[done:use.Start], "(-"))
		end := len(text) - len(strings.TrimLeft(text[use.End:], ").,;:="))
		fmt.Fprintf(&html, `%s<span class="tied">%s<button type="button" class="term" popovertarget="term-%s">%s</button>%s</span>`,
			withWholeFlags(text[done:start]), text[start:use.Start], use.Anchor(), template.HTMLEscapeString(text[use.Start:use.End]), text[use.End:end])
		done = end
	}
	return template.HTML(html.String()) + withWholeFlags(text[done:])
}

// withWholeFlags escapes a text, and keeps each flag in it on one line.
func withWholeFlags(text string) template.HTML {
	return template.HTML(flagName.ReplaceAllString(template.HTMLEscapeString(text), `<span class="tied">$0</span>`))
}
