package plan

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"rxelab/lab/axis"
	"rxelab/lab/internal/ownership"
	"rxelab/lab/results"
)

// CheckPlacement returns an error that names the first flag of a placement that is wrong.
func CheckPlacement(p results.Placement) error {
	switch ssh := p.Testbed == results.SSH; {
	case ssh && p.Server == "":
		return errors.New("--testbed ssh needs --server HOST")
	case !ssh && (p.Server != "" || p.Client != "" || p.SSHConfig != ""):
		return errors.New("--server, --client and --ssh-config need --testbed ssh")
	case ssh && p.Server == p.Client:
		return errors.New("--server and --client must be two machines")
	case len(p.Netdevs) > 2 || slices.Contains(p.Netdevs, ""):
		return errors.New("--netdev takes one interface for both nodes, or the server's and the client's")
	case len(p.Addresses) != 0 && len(p.Addresses) != 2:
		return errors.New("--address takes two addresses: the server's and the client's")
	case p.Address(results.Server).Is4() != p.Address(results.Client).Is4():
		return errors.New("--address: give two IPv4 addresses, or two IPv6 addresses")
	}
	for _, address := range p.Addresses {
		if address.Is6() && address.IsLinkLocalUnicast() {
			return fmt.Errorf("--address: %s is link-local, and a sweep needs addresses that can be routed", address)
		}
	}
	if p.SSHConfig != "" {
		if _, err := os.Stat(p.SSHConfig); err != nil {
			return fmt.Errorf("--ssh-config: %w", err)
		}
	}
	return nil
}

// checkGuestsOnly refuses, on nodes that rxelab does not boot, what only a boot could give.
func checkGuestsOnly(p results.Plan) error {
	if ownership.Of(p.Testbed).Boots {
		return nil
	}
	refusal := func(flag string) error {
		return fmt.Errorf("%s is for the built-in guests, not for --testbed %s", flag, p.Testbed)
	}
	for _, a := range axis.All {
		if a.Switching == axis.Reboot && p.Named(a) != nil {
			return refusal("--" + a.Flag)
		}
	}
	for _, s := range settings {
		switch value := s.of(p); {
		case !s.guestsOnly || value == s.fallback:
		case s.kind == wordKind:
			return refusal(s.flag(value))
		default:
			return refusal("--" + s.key)
		}
	}
	return nil
}
