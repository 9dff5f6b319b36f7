package findings

import (
	"cmp"
	"slices"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// bothPins stands for the flags of the server's and the client's CPU, where the two have one value.
const bothPins = "pins"

// valueWords puts a setting into words that can follow "with". A key is an axis's flag with one of its
// values, or the flag alone for the other values, which then stand in place of the #.
var valueWords = map[string]string{
	"sizes": "messages of #", "depth=1": "one message in flight", "depth": "# messages in flight",
	"qps=1": "one queue pair", "qps": "# queue pairs", "buffers=1": "one buffer", "buffers=auto": "the default buffers", "buffers": "# buffers",
	"fragments=1": "each message in one piece", "fragments": "each message in # pieces", "link-mtu": "an MTU of #",
	"loss=none": "no loss", "loss=0%": "no loss", "loss": "# of packets dropped",
	"memory=once": "buffers that are registered once", "memory=each": "a registration for each message",
	"memory=cache": "a cache of registrations", "memory=copy": "a copy into registered memory",
	"connection=reused": "one connection", "connection=each": "a connection for each message",
	"tests": "the # test", "modes": "# mode",
	"pin-server=none": "an unpinned server", "pin-server": "a server on CPU #", "pin-client=none": "an unpinned client", "pin-client": "a client on CPU #",
	bothPins + "=none": "unpinned programs", bothPins: "programs that are pinned to CPU #",
}

// describeValues gives a cell's values on some axes in words, or else as in "batch=4".
func describeValues(c results.Cell, axes ...*axis.Axis) string {
	pinnedAlike := c.PinServer == c.PinClient && slices.Contains(axes, axis.PinServer) && slices.Contains(axes, axis.PinClient)
	var words []string
	for _, a := range axes {
		key := a.Flag
		if pinnedAlike && (a == axis.PinServer || a == axis.PinClient) {
			key = bothPins
		}
		if a == axis.Transports {
			words = append(words, name(c.Transport))
		} else if a.Applies(c) {
			words = append(words, strings.Replace(cmp.Or(valueWords[key+"="+a.Value(c)], valueWords[key], a.Column+"=#"), "#", a.Display(c), 1))
		}
	}
	return figure.List(slices.Compact(words))
}

func axesOf(sweep results.Sweep) (axes []*axis.Axis) {
	for _, r := range sweep {
		axes = append(axes, axis.Named(r.Axis))
	}
	return axes
}
