package results

import (
	"bytes"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"rxelab/lab/axis"
)

// arithmetic is a run with round figures, to check what is computed from them.
func arithmetic() Run {
	cell := axis.Default
	cell.Size = 1000
	return Run{
		ID: RunID(cell, 1), Cell: cell, Rep: 1, Status: OK,
		Traffic: &Traffic{
			Messages: 250, PayloadBytes: 250_000, Elapsed: 2 * time.Second,
			RoundTrip: &Latency{P50: 1500 * time.Nanosecond, P99: 9 * time.Millisecond},
		},
		Client: &Usage{Window: 2e9, Busy: []int64{1e9, 5e8}, Samples: &Samples{Count: 30, Categories: map[Category]int64{"crc": 10, "rxe": 20}}},
		Server: &Usage{Window: 2e9, Busy: []int64{5e8}},
	}
}

func rowsOf(t *testing.T, f *Folder) []map[string]string {
	t.Helper()
	var text bytes.Buffer
	if err := f.WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(&text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	rows := make([]map[string]string, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = map[string]string{}
		for j, name := range records[0] {
			rows[i][name] = record[j]
		}
	}
	return rows
}

func TestCSV(t *testing.T) {
	failed := Run{Cell: axis.Default, Rep: 2, Status: Failed, Error: "one,\n\"two\""}
	f := &Folder{Manifest: Manifest{Plan: Plan{Label: "=1+1"}, Environments: []Environment{{Clock: Wall}}}, Runs: []Run{arithmetic(), failed}}
	for i, want := range []map[string]string{
		{
			"transport": "rc", "test": "pingpong", "mode": "poll", "size": "1000", "link_mtu": "1500", "offloads": "on", "depth": "8",
			"rep": "1", "status": "ok", "error": "", "messages": "250", "payload_bytes": "250000", "seconds": "2.000000000",
			"goodput_bps": "1000000", "rtt_p50_us": "1.500", "rtt_p99_us": "9000.000", "lost": "0", "retransmits": "",
			"cpu_unit": "ns", "client_cpu": "1500000000", "server_cpu": "500000000",
			"client_cpu_crc": "500000000", "client_cpu_skb": "0", "server_cpu_crc": "", "label": "'=1+1",
		},
		{"status": "failed", "error": failed.Error, "messages": "", "lost": "", "goodput_bps": "", "cpu_unit": "", "client_cpu": ""},
	} {
		row := rowsOf(t, f)[i]
		for name, value := range want {
			if got, present := row[name]; got != value || !present {
				t.Errorf("row %d, %s: got %q, want %q", i, name, got, value)
			}
		}
	}
}

func TestMetrics(t *testing.T) {
	run := arithmetic()
	for want, metric := range map[float64]Metric{
		1: BusyCPUs(Sides...), 8e6: CPU(Sides...).PerMessage(), 2000: CPU(Server).PerByte(), 1e9: categoryCPU("rxe", Client),
	} {
		if got, measured := metric(&run); got != want || !measured {
			t.Errorf("got %v, %v; want %v", got, measured, want)
		}
	}
	run.Traffic.Elapsed /= 1000
	if cpus, _ := BusyCPUs(Client)(&run); cpus != float64(len(run.Client.Busy)) {
		t.Errorf("%v of %d CPUs were busy", cpus, len(run.Client.Busy))
	}
	run.Traffic = &Traffic{Lost: 5, Elapsed: time.Second}
	if goodput, measured := Goodput(&run); goodput != 0 || !measured {
		t.Errorf("with all lost, goodput is %v, %v", goodput, measured)
	}
	if cost, measured := CPU(Client).PerMessage()(&run); measured {
		t.Errorf("with all lost, a message costs %v", cost)
	}
}

func TestSummary(t *testing.T) {
	summarise := func(values ...int64) Summary {
		var group Group
		for _, value := range values {
			group.OK = append(group.OK, &Run{Client: &Usage{Busy: []int64{value}}})
		}
		return group.Summary(CPU(Client))
	}
	for _, c := range [][2]Summary{
		{summarise(), {}},
		{summarise(3, 1000, 1), {Repeats: 3, Median: 3, Low: 1, High: 1000, IsRange: true}},
		// Of nine, the second and the eighth bound the median with 96% confidence.
		{summarise(9, 8, 7, 6, 5, 4, 3, 2, 1), {Repeats: 9, Median: 5, Low: 2, High: 8}},
	} {
		if c[0] != c[1] {
			t.Errorf("got %+v, want %+v", c[0], c[1])
		}
	}
}

func store(t *testing.T, runs ...Run) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	w, err := Create(dir, Manifest{})
	if err == nil {
		_, err = w.Environment(Environment{Clock: Wall})
	}
	for _, run := range runs {
		if err == nil {
			err = w.Append(run)
		}
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAFolderCutAnywhereKeepsItsFinishedRuns(t *testing.T) {
	runs := []Run{arithmetic(), arithmetic(), arithmetic()}
	dir := store(t, runs...)
	whole, err := os.ReadFile(filepath.Join(dir, runsFile))
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		cut := rapid.IntRange(0, len(whole)).Draw(t, "bytes")
		if err := os.WriteFile(filepath.Join(dir, runsFile), whole[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(runs[:(cut+1)/(len(whole)/3)], append([]Run{}, f.Runs...)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestLoadNamesTheFault(t *testing.T) {
	for _, c := range [][3]string{
		{manifestFile, `{"format": 99, "plan": "of the future"}`, "format 99"},
		{runsFile, "\r\nnot json\n", "runs.jsonl, line 2"},
		{runsFile, `{"status": "ok"}` + "\n", "no measurements"},
	} {
		dir := store(t)
		if err := os.WriteFile(filepath.Join(dir, c[0]), []byte(c[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func TestLoadSaysWhyAPathIsNoResultsFolder(t *testing.T) {
	for path, want := range map[string]string{
		"testdata/absent": "nothing has that name", "testdata": "it has no manifest.json", "testdata/wall/runs.jsonl": "name the folder that holds manifest.json",
	} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestResultsAreNeverOverwritten(t *testing.T) {
	if _, err := Create(store(t), Manifest{}); err == nil {
		t.Error("a folder was used twice")
	}
}

func TestCommandKeepsALabelText(t *testing.T) {
	const label = `it's $(false); "x" \`
	plan := Plan{Sweeps: []Sweep{{{Axis: "sizes", Values: []string{"1", "2"}}}}, Reps: 2, Count: 9, Label: label, Accel: Auto, Seed: 7}
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+plan.Command()).Output()
	want := strings.ReplaceAll("rxelab run --sizes 1,2 --reps 2 --count 9 --label ", " ", "\n") + label + "\n--seed\n7\n"
	if string(words) != want || err != nil {
		t.Errorf("got %q, %v", words, err)
	}
}

func TestCommandNamesTheTestbed(t *testing.T) {
	for want, placement := range map[string]Placement{
		"rxelab run --reps":        {Testbed: QEMU},
		"--testbed vagrant --reps": {Testbed: Vagrant},
		"--testbed ssh --server a --client b --netdev eth1,eth2": {Testbed: SSH, Server: "a", Client: "b", Netdevs: []string{"eth1", "eth2"}},
	} {
		if got := (Plan{Sweeps: []Sweep{{}}, Placement: placement, Reps: 1, Accel: Auto}).Command(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
