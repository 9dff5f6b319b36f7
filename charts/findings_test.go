package charts

import (
	"io"
	"slices"
	"testing"

	"rxelab/lab/findings"
	"rxelab/lab/results"
)

func TestAStudyOfStorageLeadsWithItsTransports(t *testing.T) {
	kinds := func(folders ...*results.Folder) (all []findings.Kind) {
		found, err := Write(io.Discard, folders...)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range found {
			all = append(all, f.Kind)
		}
		return slices.Compact(all)
	}
	storage := withoutProfiles(load(t, "../../findings/testdata/storage")) // They were not kept.
	if got := kinds(storage); got[0] != findings.Storage || got[1] != findings.Difference {
		t.Errorf("one sweep has the findings %v", got)
	}
	if got := kinds(storage, storage); got[0] != findings.Difference {
		t.Errorf("two sweeps have the findings %v", got)
	}
}
