package charts

import (
	"fmt"
	"strings"
	"testing"

	"rxelab/lab/results"
)

const (
	allCharts  = `[...document.querySelectorAll("figure:not([hidden]) .chart")]`
	sectionIDs = `[...document.querySelectorAll("#bar ~ section:not(#terms)")].map(s => s.id)`
	// overlaps lists the texts of a chart that cover each other or leave it.
	overlaps = allCharts + `.flatMap(chart => {
		const frame = chart.getBoundingClientRect();
		const texts = [...chart.querySelectorAll("text")].filter(t => t.textContent).map(t => [t.textContent, t.getBoundingClientRect()]);
		const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
		const outside = (a) => a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1;
		return texts.filter(([, a], i) => outside(a) || texts.slice(i + 1).some(([, b]) => meet(a, b))).map(([text]) => chart.ariaLabel + ": " + text);
	})`
	axesWithoutUnit = allCharts + `.map(echarts.getInstanceByDom).map(c => c.getOption()).flatMap(o => [...o.xAxis, ...o.yAxis])
		.filter(a => a.type != "category" && !/\(.+\)$/.test(a.name)).length`
)

func TestReport(t *testing.T) {
	for _, width := range []int{1400, 400} {
		page := open(t, width, load(t, "wall"))
		page.want(sectionIDs, "goodput,latency,efficiency,cost,breakdown,doubts,medians,environment")
		page.want(allCharts+`.filter(c => c.querySelector("svg path")).length`, "20")
		page.want(axesWithoutUnit, "0")
		page.want(overlaps, "")
		page.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
		page.want(`document.querySelector("#emulated").getBoundingClientRect().top < innerHeight`, "true")
		page.want(`innerWidth`, fmt.Sprint(width))
		page.want(`document.querySelector(".command").textContent`, load(t, "wall").Manifest.Plan.Command())
	}
}

func TestChartsShowTheStoredFigures(t *testing.T) {
	folder := load(t, "wall")
	page := open(t, 1400, folder)
	const series = `echarts.getInstanceByDom(document.querySelector("#%s .chart")).getOption().series`
	goodput := folder.Groups()[0].Summary(results.Goodput)
	page.want(fmt.Sprintf(series+`.find(s => s.name.startsWith("rc poll")).data[0].value`, "goodput"),
		fmt.Sprintf("64,%.6g,0,%.6g,%.6g", goodput.Median/1e6, goodput.Low/1e6, goodput.High/1e6))
	page.want(fmt.Sprintf(series+`.filter(s => s.name.startsWith("rc poll")).map(s => s.type)`, "goodput"), "line,custom") // its whiskers
	page.want(fmt.Sprintf(series+`.reduce((sum, s) => sum + s.data[0].value, 0).toFixed(0)`, "breakdown"), "100")

	paths := `document.querySelectorAll("#goodput svg path[stroke-dasharray]").length`
	page.want(`(() => { const before = `+paths+`; document.querySelector("#goodput .legend button").click();
		`+allCharts+`.forEach(c => echarts.getInstanceByDom(c).getZr().flush()); return before - `+paths+`; })()`, "2")
}

func TestReportsWithLittleInThem(t *testing.T) {
	single := load(t, "wall")
	run := *single.Groups()[0].OK[0]
	run.Client.Samples, run.Server.Samples = nil, nil
	single.Runs = []results.Run{run}
	page := open(t, 1400, single)
	page.want(sectionIDs, "goodput,latency,efficiency,cost,doubts,medians,environment")
	page.want(overlaps, "")

	single.Runs[0].Status = results.Failed
	open(t, 1400, single).want(sectionIDs, "troubles,doubts,medians,environment")
}

func TestInstructionClock(t *testing.T) {
	page := open(t, 1400, load(t, "instructions"))
	page.want(sectionIDs, "cost,breakdown,traces,doubts,medians,environment")
	page.want(axesWithoutUnit, "0")
	page.want(overlaps, "")
	page.want(`document.querySelector("#counted") != null && !/µs|Mbit/.test(document.querySelector("main").innerText)`, "true")
	page.want(`document.querySelector("#traces td:nth-child(3)").textContent`, "65.00")

	// Nanoseconds and instructions never share an axis.
	open(t, 1400, load(t, "instructions"), load(t, "wall")).want(`[...document.querySelectorAll("#cost figure:not([hidden]) .chart")]
		.map(c => echarts.getInstanceByDom(c).getOption())
		.every(o => o.series.every(s => s.name.includes("instructions") == o.yAxis[0].name.includes("instructions")))`, "true")
}

func TestAPlansViewsAndTimeSeries(t *testing.T) {
	folder := load(t, "study")
	folder.Manifest.Plan.Question, folder.Manifest.Plan.Views[0].Title = "<img src=x>", "<img src=y>"
	for _, width := range []int{1400, 400} {
		page := open(t, width, folder)
		page.want(sectionIDs+".slice(0, 3)", "view-1,view-2,series")
		page.want(axesWithoutUnit, "0")
		page.want(overlaps, "")
		page.want(`document.images.length`, "0")
		page.want(`document.documentElement.scrollWidth <= innerWidth`, "true")

		const first = `echarts.getInstanceByDom(document.querySelector("#%s .chart")).getOption().series[0].data[0].value[1]`
		group := folder.Groups()[0]
		page.want(fmt.Sprintf(first, "view-1"), fmt.Sprintf("%.6g", group.Summary(results.Goodput).Median/1e6))
		page.want(fmt.Sprintf(first, "series"), fmt.Sprintf("%.6g", group.OK[0].Traffic.Series.Goodputs()[0]/1e6))
	}
}

func TestAQuantityThatIsAlwaysZeroIsSaidAndNotDrawn(t *testing.T) {
	folder := load(t, "instructions")
	folder.Manifest.Plan.Views = []results.View{{Against: "sizes", Show: []string{"cpu", "retransmits"}}}
	if view := newDataset([]*results.Folder{folder}).views()[0]; len(view.Charts) != 1 || !strings.Contains(view.Text, "is 0 wherever it was measured") {
		t.Errorf("%d charts stand under %q", len(view.Charts), view.Text)
	}
}

func TestADemoTakesItsCostsFromTheInstructionClock(t *testing.T) {
	demo := func() *results.Folder {
		folder := load(t, "wall")
		folder.Counted = load(t, "instructions")
		return folder
	}
	const titles = `[...document.querySelectorAll("#%s figure:not([hidden]) .chart")].map(c => c.ariaLabel)`
	page := open(t, 1400, demo())
	page.want(sectionIDs, "goodput,latency,efficiency,cost,breakdown,traces,doubts,medians,environment")
	page.want(fmt.Sprintf(titles, "cost"), "pingpong: Cost per byte, both nodes,pingpong: Cost per message, both nodes")
	page.want(fmt.Sprintf(titles, "breakdown")+`.join("; ")`, "pingpong, event mode: client; pingpong, event mode: server")
	page.want(`document.querySelectorAll("#efficiency .legend button").length`, "6")
	page.want(`document.querySelector("#answer").textContent.includes("instructions on each round trip")`, "true")
	page.want(`/CPU per/.test(document.querySelector("#medians thead").textContent)`, "false")

	open(t, 1400, demo(), demo()).want(`document.querySelector("#comparison th:nth-child(2)").textContent`, "A (instructions)")
}

func TestAChartDrawsTheAxisThatVaries(t *testing.T) {
	const axes = `[...document.querySelectorAll("#%s figure:not([hidden]) .chart")].slice(0, 1).map(c => echarts.getInstanceByDom(c).getOption())`
	sizes := open(t, 390, load(t, "wall"))
	sizes.want(`[...document.querySelectorAll("#goodput-pingpong text")].map(t => t.textContent).filter(text => /B$/.test(text))`, "64 B,64 KiB")

	folder := load(t, "instructions")
	runs := folder.Runs
	folder.Runs, folder.Traces = nil, nil
	for _, mtu := range []int{9000, 1500, 4200} {
		for _, run := range runs {
			run.Cell.LinkMTU = mtu
			folder.Runs = append(folder.Runs, run)
		}
	}
	open(t, 1280, folder).want(fmt.Sprintf(axes, "cost")+`.flatMap(o => [o.xAxis[0].name, ...o.xAxis[0].data, o.series[0].name, o.series[0].data.length])`,
		"link_mtu,1500,4200,9000,rc event,3")
}
