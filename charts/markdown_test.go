package charts

import (
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/lab/results"
)

func withoutProfiles(folder *results.Folder) *results.Folder {
	for i := range folder.Runs {
		folder.Runs[i].Client.Samples, folder.Runs[i].Server.Samples = nil, nil
	}
	return folder
}

// asPatch returns two stored sweeps as one, in which the second's runs had a patched driver.
func asPatch(t *testing.T) *results.Folder {
	folder := withoutProfiles(load(t, "instructions"))
	slower := withoutProfiles(load(t, "generic-crc"))
	folder.Traces, folder.Manifest.Plan.DriverSource = nil, "/home/someone/linux"
	folder.Manifest.Environments[0].Client.Patches = []string{"mine.patch"}
	for _, run := range slower.Runs {
		if run.Cell.Transport == axis.RC {
			run.Cell.CRC, run.Cell.Module = axis.AutoCRC, axis.Built
			folder.Runs = append(folder.Runs, run)
		}
	}
	return folder
}

func TestMarkdownOfAPatchCanBeMailed(t *testing.T) {
	var text strings.Builder
	if err := WriteMarkdown(&text, asPatch(t)); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(text.String()) {
		if width := columns(line) - 1; width > tableWidth || width > proseWidth+4 && line[0] != '|' {
			t.Errorf("this line has %d columns: %s", width, line)
		}
	}
	words := strings.Join(strings.Fields(text.String()), " ")
	for phrase, wanted := range map[string]bool{
		"1. **The changed driver takes 35.": true, "more CPU than the kernel's own driver, in a ping-pong of 64 KiB messages (event mode).**": true,
		"blind to cache misses": true, "--source linux": true, "/home/someone": false, "Profile ": false,
		"The changed driver has the patch mine.patch.": true, "Doubts and failures ##": false,
		"- Accelerator: tcg -": true, "- Host name: client on the client, and server on the server -": true,
	} {
		if strings.Contains(words, phrase) != wanted {
			t.Errorf("whether it has %q should be %v:\n%s", phrase, wanted, &text)
		}
	}
}
