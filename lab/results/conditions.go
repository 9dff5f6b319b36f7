package results

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Conditions adds the MTU to the manifest's conditions, since rxe pays for each packet. Only the runs know the MTU of a link that rxelab did not set.
func (f *Folder) Conditions() []string {
	measured := map[int]bool{}
	for i := range f.Runs {
		if run := &f.Runs[i]; run.Status == OK {
			measured[run.Cell.LinkMTU] = true
		}
	}
	var mtus []string
	for _, mtu := range slices.Sorted(maps.Keys(measured)) {
		mtus = append(mtus, strconv.Itoa(mtu))
	}
	if mtus == nil {
		return f.Manifest.Conditions()
	}
	return append(f.Manifest.Conditions(), "The link's MTU was "+strings.Join(mtus, " or ")+" bytes")
}
