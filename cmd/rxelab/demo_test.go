//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rxelab/lab"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// finishedDemo makes a demo's folder of two stored sweeps.
func finishedDemo(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my demo")
	for _, part := range [][2]string{{"unshaped", dir}, {"instructions", filepath.Join(dir, results.CountedDir)}} {
		if err := os.CopyFS(part[1], os.DirFS(stored+part[0])); err != nil {
			t.Fatal(err)
		}
		manifest := loaded(t, part[1]).Manifest
		manifest.Plan.Label, manifest.Plan.Source, manifest.Plan.Demo = demoLabel, nil, &results.Demo{}
		data, err := json.Marshal(manifest)
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(part[1], "manifest.json"), string(data))
	}
	return dir
}

func TestAFinishedDemoEndsWithItsAnswer(t *testing.T) {
	dir := finishedDemo(t)
	said := inProcess(t, "demo", "--out", dir).want(t, 0, "To measure anew, add --again").stdout
	text, report := strings.Join(strings.Fields(said), " "), filepath.Join(dir, reportFile)
	for _, want := range []string{
		"instruction clock", "The link's MTU was 1500 bytes.", "Soft-RoCE (RC) takes 11.3 times as much CPU as TCP with offloads", "2,177,000 instructions", "goes first to the IP stack",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the output lacks %q:\n%s", want, said)
		}
	}
	if !strings.HasSuffix(said, "\nReport: "+report+"\n") || strings.Count(said, "\n") > 20 {
		t.Errorf("the output is long, or does not end with the report:\n%s", said)
	}
	first, err := os.ReadFile(report)
	if err != nil {
		t.Fatal(err)
	}
	inProcess(t, "report", dir).want(t, 0, " 1. Soft-RoCE (RC) takes 11.3 times")
	if again, _ := os.ReadFile(report); string(again) != string(first) {
		t.Error("rxelab report drew another report than the demo")
	}
}

func TestTheDemoReplacesOnlyItsOwnResults(t *testing.T) {
	dir := finishedDemo(t)
	inProcess(t, "demo", "--out", dir, "--accel", "kvm").want(t, statusFailed, "cannot be resumed", "Add --again")
	notes := filepath.Join(dir, "notes.txt")
	writeFile(t, notes, "mine")
	inProcess(t, "demo", "--out", dir, "--again").want(t, statusFailed, "holds notes.txt, which is not the demo's")
	if !demoIsFinished(loaded(t, dir)) {
		t.Fatal("a refusal has cost results")
	}
	inProcess(t, "demo", "--again", "--out", stored+"wall").want(t, statusUsage, "is not empty", "name another folder")

	if err := os.Remove(notes); err != nil {
		t.Fatal(err)
	}
	if err := discardDemo(dir); err != nil || results.CheckUnused(dir) != nil {
		t.Errorf("the folder cannot be used again: %v, %v", err, results.CheckUnused(dir))
	}
}

func TestTheDemosPlans(t *testing.T) {
	wall := demoPlan("", results.Auto)
	headline := axis.Default
	headline.Test, headline.Mode, headline.Size = axis.Stream, axis.Event, 64<<10
	for _, c := range []struct {
		plan        results.Plan
		cells, runs int
	}{{wall, 63, 81}, {countedPlan(wall), 33, 43}} {
		forecast, err := lab.Foresee(c.plan)
		folder := results.Folder{Manifest: results.Manifest{Plan: c.plan}}
		if err != nil || len(forecast.Cells) != c.cells || forecast.Runs != c.runs || folder.Unfinished() != c.runs || len(forecast.Skipped) > 0 {
			t.Errorf("%s: %d cells, %d runs of %d, skipped %v, %v", c.plan.Clock, len(forecast.Cells), forecast.Runs, folder.Unfinished(), forecast.Skipped, err)
		}
		if reps := c.plan.RepsOf(headline); reps < 3 || c.plan.Command() != "rxelab demo --again" {
			t.Errorf("%s: the headline has %d repeats, and the command is %s", c.plan.Clock, reps, c.plan.Command())
		}
	}
}
