package charts

import (
	"strings"
	"testing"

	"rxelab/lab/findings"
)

func TestAFlagStaysOnOneLine(t *testing.T) {
	got := string(explain("Try --signal-every <b> or --offloads, but not a--b."))
	for _, want := range []string{`<span class="tied">--signal-every</span> &lt;b&gt; `, `<span class="tied">--<button`, "not a--b."} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestACommandKeepsItsFlagsWholeAndItsTextAsText(t *testing.T) {
	var html strings.Builder
	if err := pageTemplate.ExecuteTemplate(&html, "finding", finding{Finding: findings.Finding{Command: "rxelab run '<b>' --signal-every 16"}}); err != nil {
		t.Fatal(err)
	}
	if want := `<pre>rxelab run &#39;&lt;b&gt;&#39; <span class="tied">--signal-every</span> 16</pre>`; !strings.Contains(html.String(), want) {
		t.Errorf("%s lacks %s", html.String(), want)
	}
}
