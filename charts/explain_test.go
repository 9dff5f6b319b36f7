package charts

import (
	"strings"
	"testing"
)

func TestAFlagStaysOnOneLine(t *testing.T) {
	got := string(explain("Try --signal-every <b> or --offloads, but not a--b."))
	for _, want := range []string{`<span class="tied">--signal-every</span> &lt;b&gt; `, `<span class="tied">--<button`, "not a--b."} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}
