package findings

import (
	"cmp"
	"strings"

	"rxelab/internal/figure"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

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
}

// describeValues gives a cell's values on some axes in words, or else as in "batch=4".
func describeValues(c results.Cell, axes ...*axis.Axis) string {
	words := make([]string, len(axes))
	for i, a := range axes {
		words[i] = strings.Replace(cmp.Or(valueWords[a.Flag+"="+a.Value(c)], valueWords[a.Flag], a.Column+"=#"), "#", a.Display(c), 1)
		if a == axis.Transports {
			words[i] = name(c.Transport)
		}
	}
	return figure.List(words)
}

func axesOf(sweep results.Sweep) (axes []*axis.Axis) {
	for _, r := range sweep {
		axes = append(axes, axis.Named(r.Axis))
	}
	return axes
}
