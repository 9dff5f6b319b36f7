package charts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rxelab/internal/leaves"
	"rxelab/internal/srclines"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

const (
	seriesNames = `[...new Set(` + allCharts + `.flatMap(c => echarts.getInstanceByDom(c).getOption().series.map(s => s.name)))]`
	panelNote   = `document.querySelector("#panel[open] #panel-note").textContent`
	frameCount  = `document.querySelectorAll("#flame:not([hidden]) g").length`
	deadLinks   = `[...document.querySelectorAll("a[href^='#']")].filter(a => !/^#(cell|pair)=/.test(a.hash) && !document.getElementById(a.hash.replace(/^#(at=)?|&.*/g, ""))).map(a => a.hash)`
)

func TestEveryKindOfResultCanBeUsed(t *testing.T) {
	failed, single := load(t, "unshaped"), load(t, "instructions")
	for i, run := range failed.Runs {
		if run.Cell.Transport == axis.UDP || i%5 == 0 {
			failed.Runs[i] = results.Run{Cell: run.Cell, Status: results.Failed, Error: "made to fail by this test"}
		}
	}
	single.Runs, single.Traces = []results.Run{*single.Groups()[0].OK[0]}, nil
	for name, folder := range map[string]*results.Folder{
		"wall": load(t, "unshaped"), "instructions": load(t, "instructions"), "unprofiled": load(t, "mtu"), "failed": failed, "single": single,
	} {
		t.Run(name, func(t *testing.T) {
			page := open(t, 1280, folder)
			page.shoot(name)
			page.want(deadLinks, "")
			page.want(overlaps, "")
			page.want(`document.querySelector("#answer").getBoundingClientRect().top < 400`, "true")
			page.want(`document.querySelector("#keys").textContent.includes("flame graph")`, fmt.Sprint(name != "unprofiled"))
			page.want(`(box => box.scrollWidth <= box.clientWidth)(document.querySelector("#medians .scroll"))`, "true")
			page.want(`document.querySelector("header .failed") != null`, fmt.Sprint(name == "failed" || name == "single"))

			page.pressPoint("cost")
			page.want(`document.querySelector("#panel-title").textContent.startsWith("rc ")`, "true")
			page.want(frameCount+" > 20", fmt.Sprint(name != "unprofiled"))
			page.want(`document.querySelector("#panel-tables").textContent.includes("rxe.sent_pkts")`, "true")
			page.shoot(name + "-panel")
			page.press("#panel button")
			page.soon(`location.hash == ""`)

			page.press("[name=node][value=server]")
			page.want(allCharts+`.some(c => /client|both/.test(c.ariaLabel))`, "false")
			if name != "single" {
				page.press("[name=transport][value=rc]")
				page.drawn().want(seriesNames+`.filter(n => /^rc /.test(n))`, "")
				page.want(`/\b(tcp|uc) /.test(document.querySelector("#cost").innerText)`, "true")
				page.want(`/\brc /.test(document.querySelector("#medians").innerText + document.querySelector("#cost").innerText)`, "false")
			}
		})
	}
}

func TestATableLeavesWithItsLastRow(t *testing.T) {
	const shown = `document.querySelector("#medians .table").checkVisibility()`
	page := open(t, 1280, load(t, "unshaped"))
	page.press("[name=test][value=stream]")
	page.want(shown, "true")
	page.press("[name=test][value=pingpong]")
	page.want(shown, "false")
	page.press("[name=test][value=stream]")
	page.want(shown, "true")
}

func TestFiltersByTestAndMode(t *testing.T) {
	page := open(t, 400, load(t, "unshaped"))
	page.shoot("narrow")
	page.press("[name=test][value=stream]")
	page.press("[name=mode][value=event]")
	page.drawn().want(allCharts+`.every(c => /^pingpong|round trip/.test(c.ariaLabel))`, "true")
	page.want(seriesNames+`.filter(n => / (poll|event)/.test(n))`, "rc poll")
	page.press("#answer .evidence")
	page.want(`document.getElementById(new URLSearchParams(location.hash.slice(1)).get("at")).hidden`, "false")
	page.pressPoint("breakdown")
	page.want(`(p => p.open && p.scrollWidth <= p.clientWidth)(document.querySelector("#panel"))`, "true")
	page.shoot("narrow-panel")
}

func TestFlameGraphIsTheMergedProfiles(t *testing.T) {
	folder := load(t, "instructions")
	var samples, inICRC int64
	own := map[string]int64{}
	for _, run := range folder.Groups()[0].OK {
		profile, err := folder.Profile(run.Client.Samples)
		if err != nil {
			t.Fatal(err)
		}
		for name, count := range leaves.Count(profile) {
			own[name] += count
		}
		for _, sample := range profile.Sample {
			for _, location := range sample.Location {
				if strings.Contains(location.Line[0].Function.Name, "icrc") {
					inICRC += sample.Value[0]
					break
				}
			}
		}
		samples += run.Client.Samples.Count
	}
	page := open(t, 1400, folder)
	page.pressPoint("breakdown")
	page.want(panelNote+fmt.Sprintf(`.includes(" %d samples")`, samples), "true")
	top := strings.Split(page.value(`[...document.querySelector("#panel-tables table").rows[1].cells].map(c => c.textContent)`), ",")
	for name, count := range own {
		if count > own[top[0]] || top[2] != fmt.Sprintf("%.1f%%", 100*float64(own[top[0]])/float64(samples)) {
			t.Fatalf("the top function is %v, and %s has %d of %d", top, name, count, samples)
		}
	}

	page.want(`(e => (e.value = " ICRC", e.dispatchEvent(new Event("input", {bubbles: true})), e.form.found.value))(document.querySelector("[name=search]"))`,
		fmt.Sprintf("at least %.1f%% of the samples", 100*float64(inICRC)/float64(samples)))
	const match = `document.querySelector("#flame .match rect")`
	page.want(match+`.getAttribute("fill")`, categoryColours["crc"])
	page.press("#flame .match")
	page.want(match+`.getBoundingClientRect().width > 1200`, "true")
	page.press("#flame g")
	page.want(match+`.getBoundingClientRect().width < 400`, "true")
}

func TestTinyFramesArePruned(t *testing.T) {
	folder, root := load(t, "instructions"), newFrame()
	if err := root.add(0, folder, folder.Groups()[0].OK, results.Client, map[srclines.Line]int64{}); err != nil {
		t.Fatal(err)
	}
	whole, few := root.boxes(1e6), root.boxes(60)
	narrowest := slices.MinFunc(few, func(a, b box) int { return int(a.samples[0] - b.samples[0]) }).samples[0]
	if wide := slices.DeleteFunc(slices.Clone(whole), func(b box) bool { return b.samples[0] < narrowest }); len(few) > 60 || len(few) < 30 || !slices.Equal(wide, few) {
		t.Errorf("%d of %d frames were kept, and %d are as wide", len(few), len(whole), len(wide))
	}
}

func TestComparisonAndDifferentialFlameGraph(t *testing.T) {
	const dearer = `[...document.querySelectorAll("#flame g")].filter(g => (([r, , b]) => r > b)(echarts.color.parse(g.children[1].getAttribute("fill"))))`
	page := open(t, 1400, load(t, "instructions"), load(t, "generic-crc"))
	page.shoot("comparison")
	page.want(deadLinks, "")
	page.want(`[...document.querySelectorAll("[data-pair] td:nth-child(5)")].map(c => c.textContent)`, "worse,no difference")
	page.press("[data-pair]")
	page.want(`document.querySelector("#panel-sides").textContent`, "A is instructions, and B is generic-crc.")
	page.want(dearer+`.some(g => g.textContent.startsWith("crc32_body"))`, "true")
	page.want(dearer+`.some(g => g.textContent.startsWith("start_xmit"))`, "false")
	page.shoot("comparison-panel")

	page = open(t, 1400, load(t, "instructions"), load(t, "repeat"))
	page.want(`document.querySelector("#answer strong").textContent`, "No difference was found between instructions and repeat.")
	page.press("[data-pair]")
	page.want(frameCount+" > 20 && "+dearer+".length", "0")
}

const hostile = `</script><img src=x onerror=alert(1)>`

// withHostileText has it as a label, a host name, an error and the name of every function.
func withHostileText(t *testing.T) *results.Folder {
	folder := load(t, "instructions")
	dir := t.TempDir()
	for _, run := range folder.Runs {
		for _, side := range results.Sides {
			samples := run.Usage(side).Samples
			profile, err := folder.Profile(samples)
			if err != nil {
				t.Fatal(err)
			}
			for i, function := range profile.Function {
				function.Name = []string{hostile, "=1+1"}[i%2]
			}
			samples.Profile = filepath.Base(samples.Profile)
			file, err := os.Create(filepath.Join(dir, samples.Profile))
			if err != nil || profile.Write(file) != nil || file.Close() != nil {
				t.Fatal("cannot write a profile")
			}
		}
	}
	folder.Dir, folder.Manifest.Plan.Label, folder.Manifest.Environments[0].Server.Hostname = dir, "=1+1"+hostile, hostile
	folder.Runs = append(folder.Runs, results.Run{Cell: folder.Runs[0].Cell, Status: results.Failed, Error: hostile + "\n```"})
	return folder
}

func TestUsersTextStaysText(t *testing.T) {
	page := open(t, 1400, withHostileText(t), load(t, "repeat"))
	has := func(selector string) {
		t.Helper()
		page.want(fmt.Sprintf(`document.querySelector(%q).textContent.includes(%q)`, selector, hostile), "true")
	}
	page.value(`echarts.getInstanceByDom(` + allCharts + `[0]).dispatchAction({type: "showTip", seriesIndex: 0, dataIndex: 0})`)
	for _, selector := range []string{".tip", "h1", "#answer", "#environment table", "#troubles"} {
		has(selector)
	}
	page.press("#medians [data-cell]")
	for _, selector := range []string{"#panel-title", "#flame", "#panel-tables"} {
		has(selector)
	}
	if text := page.saved("#panel-tables .save", "file.text()"); !strings.Contains(text, "\n\"'=1+1\",") {
		t.Errorf("the CSV is %s", text)
	}
	page.want(`document.images.length`, "0")

	var text strings.Builder
	if err := WriteMarkdown(&text, withHostileText(t)); err != nil {
		t.Fatal(err)
	}
	outside, fenced, _ := strings.Cut(text.String(), "````\n"+hostile+"\n```\n````\n")
	if !strings.Contains(outside, `\</script\>\<img`) || strings.Contains(outside, "><img") || !strings.Contains(fenced, "## The environment") {
		t.Errorf("the Markdown is %s", &text)
	}
}

func TestAMissingProfileIsNamed(t *testing.T) {
	folder := load(t, "instructions")
	folder.Dir = t.TempDir()
	page := open(t, 1400, folder, load(t, "repeat"))
	page.want(`document.querySelector("#comparison td").textContent.includes("no such file")`, "true")
	page.press("#medians [data-cell]")
	page.want(panelNote+`.includes("no such file")`, "true")
}
