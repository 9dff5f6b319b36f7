package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"rxelab/internal/bytesize"
	"rxelab/lab/axis"
)

// Load reads a results folder, and checks its runs and traces against its plan. An
// error names the file and the line. A last line that was cut short, as by a crash,
// is a run that never finished, and is left out.
func Load(dir string) (*Folder, error) {
	folder := &Folder{Dir: dir}
	if err := folder.load(); err != nil {
		return nil, fmt.Errorf("read the results in %s: %w", dir, err)
	}
	counted := filepath.Join(dir, CountedDir)
	_, err := os.Stat(filepath.Join(counted, manifestFile))
	if p := folder.Manifest.Plan; p.Demo == nil || p.Clock != Wall || errors.Is(err, fs.ErrNotExist) {
		return folder, nil
	}
	if folder.Counted, err = Load(counted); err != nil {
		return nil, err
	}
	return folder, nil
}

func (f *Folder) load() (err error) {
	if f.Manifest, err = readManifest(f.Dir); err != nil {
		return err
	}
	r := reader{Folder: f}
	if r.ledger, err = newLedger(f.Manifest.Plan); err != nil {
		return fmt.Errorf("%s: this rxelab cannot read the plan, which is damaged or from a newer rxelab: %w", manifestFile, err)
	}
	err = readLines(f.Dir, runsFile, r.addRun)
	if err == nil && f.Manifest.Plan.Trace {
		err = readLines(f.Dir, tracesFile, r.addTrace)
	}
	if err == nil && f.Manifest.Plan.Pcap {
		err = readLines(f.Dir, capturesFile, r.addCapture)
	}
	return err
}

func readManifest(dir string) (m Manifest, err error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("it is not a results folder, as nothing has that name: %w", fs.ErrNotExist)
	} else if err == nil && !info.IsDir() {
		return m, fmt.Errorf("it is a file and not a results folder: name the folder that holds %s", manifestFile)
	}
	data, err := bytesize.ReadFile(os.DirFS(dir), manifestFile, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("it is not a results folder, as it has no %s: %w", manifestFile, fs.ErrNotExist)
	}
	if err != nil {
		return m, err
	}
	data = withoutByteOrderMark(data)
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err != nil {
		return m, inManifest(data, err)
	}
	if version.Format > Format {
		return m, fmt.Errorf("a newer rxelab wrote them in format %d, and this one reads up to format %d: upgrade it", version.Format, Format)
	}
	if version.Format < 1 {
		return m, fmt.Errorf("it is not a results folder: %s names no format", manifestFile)
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, inManifest(data, err)
	}
	if clock := m.Plan.Clock; clock != "" && clock != Wall && clock != Instructions {
		return m, fmt.Errorf("%s: the clock %.40q is neither %s nor %s", manifestFile, clock, Wall, Instructions)
	}
	return m, nil
}

// inManifest adds the file to an error of the JSON decoder, and the line if the decoder gave its place.
func inManifest(data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	} else {
		return fmt.Errorf("%s: %w", manifestFile, err)
	}
	line := 1
	for number := range numberedLines(bytes.TrimRight(data[:offset], "\r\n")) {
		line = number
	}
	return fmt.Errorf("%s, line %d: %w", manifestFile, line, err)
}

// reader adds the lines of a folder to it, as far as they belong there.
type reader struct {
	*Folder
	ledger *ledger
}

func (r reader) addRun(line runLine) error {
	run := line.Run
	if err := cmp.Or(line.check(r.Manifest), checkStatus(run.Status)); err != nil {
		return err
	}
	if run.Status != OK {
		run.Traffic, run.Client, run.Server = nil, nil, nil
	} else if err := r.checkMeasurements(run); err != nil {
		return err
	}
	if r.ledger.isCopy(run) {
		return fmt.Errorf("it is a copy of an earlier line, repeat %d of %q", run.Rep, run.Cell)
	}
	repeated := r.ledger.isMeasured(run)
	if err := r.ledger.enterRun(run); err != nil && !r.mayLeavePlan(run, repeated) {
		return err
	}
	r.Runs = append(r.Runs, run)
	return nil
}

func (r reader) addTrace(line traceLine) error {
	trace := line.Trace
	if err := cmp.Or(line.check(r.Manifest), checkStatus(trace.Status)); err != nil {
		return err
	}
	if trace.Status == OK && (trace.Client == nil || trace.Server == nil) {
		return errors.New("the pass is ok, yet has no counts")
	}
	if err := r.ledger.enterTrace(trace); err != nil && !r.Manifest.leavesPlan() {
		return err
	}
	r.Traces = append(r.Traces, trace)
	return nil
}

func checkStatus(status Status) error {
	if status != OK && status != Failed && status != Skipped {
		return fmt.Errorf("the status %.40q is not %s, %s or %s", status, OK, Failed, Skipped)
	}
	return nil
}

// checkMeasurements checks what the figures of a run that is OK rely on.
func (r reader) checkMeasurements(run Run) error {
	switch traffic := run.Traffic; {
	case traffic == nil || run.Client == nil || run.Server == nil:
		return errors.New("the run is ok, yet has no measurements")
	case run.Environment < 0 || run.Environment >= len(r.Manifest.Environments):
		return fmt.Errorf("the manifest has no environment %d", run.Environment)
	case traffic.Messages < 0 || traffic.PayloadBytes < 0 || traffic.Elapsed < 0:
		return errors.New("its traffic has a negative count or time")
	case traffic.Series != nil && traffic.Series.Interval <= 0:
		return errors.New("its time series has no interval")
	default:
		return nil
	}
}

// mayLeavePlan reports whether the folder may hold a run that its plan does not call for.
//
// The first release did not mark the folder of a search. There the run must look as if
// lab.Explore had made it: on the first boot, after the folder was begun, and with the
// plan's clock and profiler. A search counts each cell's repeats upwards, so none comes twice.
func (r reader) mayLeavePlan(run Run, repeated bool) bool {
	m := r.Manifest
	switch {
	case m.leavesPlan():
		return true
	case m.Unplanned != nil, repeated, run.Cell.Transport == "", run.Rep < 1, run.Boot > 1, run.Started.Before(m.Started):
		return false
	case run.Status != OK:
		return true
	case !hasValidTraffic(run.Cell):
		return false
	case (run.Traffic.Elapsed == 0) != (m.Plan.Clock == Instructions), (run.Client.Samples == nil) != m.Plan.NoProfile:
		return false
	case m.Plan.NoProfile:
		return true
	}
	_, err := fs.Stat(os.DirFS(r.Dir), run.Client.Samples.Profile)
	return err == nil
}

// hasValidTraffic reports whether a cell's transport, test, mode and size are values that their axes have.
func hasValidTraffic(cell Cell) bool {
	parsed := cell
	for _, a := range axis.All {
		if a.Basic && a.Set(&parsed, a.Value(cell)) != nil {
			return false
		}
	}
	return parsed == cell
}
