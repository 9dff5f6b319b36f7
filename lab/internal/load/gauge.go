package load

import (
	"fmt"
	"slices"

	"rxelab/lab/axis"
	"rxelab/lab/results"
	"rxelab/rxe"
)

// gaugesTCP reports whether a cell's traffic is followed by the bytes of TCP, as siw's is, and not by rxe's packets.
func gaugesTCP(cell results.Cell) bool { return cell.Transport.OverTCP() || cell.Provider == axis.SIW }

// leastRise is how far one message moves a gauge at the least: by its bytes on
// TCP, and on rxe by its packets and their acknowledgement.
func leastRise(cell results.Cell) int64 {
	rise := int64(cell.Size)
	if !gaugesTCP(cell) {
		mtu := rxe.PathMTU(cell.LinkMTU)
		rise = int64((cell.Size+mtu-1)/mtu + 1)
	}
	if cell.Test == axis.PingPong {
		return 2 * rise
	}
	return rise
}

// mostRise is how far one message can move a gauge of TCP. Over siw the headers of iWARP and of
// the program's own protocol count too.
func mostRise(cell results.Cell) int64 {
	const headers = 512
	if cell.Provider == axis.SIW {
		return leastRise(cell) + headers
	}
	return leastRise(cell)
}

func checkUsedRXE(cell results.Cell, messages float64, packets int64) error {
	if least := messages * float64(leastRise(cell)); !gaugesTCP(cell) && float64(packets) < least/2 {
		return fmt.Errorf("%s did not use rxe: its messages take %.0f packets or more, and rxe counted %d", cell.Transport, least, packets)
	}
	return nil
}

// checkAlone refuses a run on TCP whose gauges, which are those of whole nodes, followed other traffic too.
func checkAlone(payloadBytes int64, gauged ...int64) error {
	const inFlight = 32 << 20 // which the sockets' buffers can hold at the end
	if most := slices.Max(gauged); most > payloadBytes+payloadBytes/10+inFlight {
		return fmt.Errorf("a node moved %d bytes over IP while the program moved %d, so the program's traffic cannot be told from the rest: stop the node's other traffic", most, payloadBytes)
	}
	return nil
}
