package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rxelab/internal/choice"
	"rxelab/lab/axis"
	"rxelab/lab/results"
)

// maxOperations keeps a count exact as a float64.
const maxOperations = 1_000_000_000_000_000

func parseOperations(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < 1 || n > maxOperations {
		return 0, fmt.Errorf("%.80q is not a whole number from 1 to %d, written without commas", text, int64(maxOperations))
	}
	return n, nil
}

// commandKeys lists the settings that a variant may have.
func commandKeys() (keys []string) {
	for _, s := range settings {
		if s.ofCommands {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// variantSection is a [[variant]] of a plan file.
type variantSection struct {
	name    string
	line    int
	entries []entry // without the name
}

func (f *File) takeVariant(s section) error {
	v := variantSection{line: s.line}
	for _, e := range s.entries {
		text, err := e.single()
		switch {
		case e.key != "name" && !slices.Contains(commandKeys(), e.key):
			return unknown("key of a variant", e.key, e.line, append(commandKeys(), "name"))
		case err != nil:
			return err
		case e.key != "name":
			v.entries = append(v.entries, e)
			continue
		}
		var cell results.Cell
		if err := axis.Variants.Set(&cell, text); err != nil {
			return e.fault(err)
		}
		v.name = cell.Variant
	}
	if v.name == "" {
		return lineError{s.line, errors.New(`a variant needs a name, such as name = "tcp"`)}
	}
	if i := slices.IndexFunc(f.variants, func(other variantSection) bool { return other.name == v.name }); i >= 0 {
		return lineError{s.line, fmt.Errorf("the variant on line %d has the name %s already", f.variants[i].line, v.name)}
	}
	f.variants = append(f.variants, v)
	return nil
}

// takeVariants completes each variant from the plan's own settings. The keys that were overridden hold for all of them.
func (d *draft) takeVariants(file *File, overridden []string) error {
	var variants []results.Variant
	for _, v := range file.variants {
		own := Request{Plan: d.Plan}
		for _, e := range v.entries {
			if slices.Contains(overridden, e.key) {
				continue
			}
			if err := own.Set(e.key, e.values[0]); err != nil {
				return fmt.Errorf("%s, %w", file.Name, e.fault(err))
			}
		}
		variant := own.Plan.Variant("")
		if variant.Name = v.name; variant.ClientCommand == "" {
			return fmt.Errorf("%s, line %d: the variant %s has no client-cmd", file.Name, v.line, v.name)
		}
		variants = append(variants, variant)
	}
	d.Plan.Variants = variants
	return nil
}

func variantNames(p results.Plan) (names []string) {
	for _, v := range p.Variants {
		names = append(names, v.Name)
	}
	return names
}

// withCommands returns a sweep that also runs the plan's commands, if the plan has any.
func withCommands(p results.Plan, sweep results.Sweep) results.Sweep {
	transports := sweep.Values(axis.Transports)
	if p.Commands()[0].ClientCommand != "" && !slices.Contains(transports, string(axis.Command)) {
		sweep = sweep.With(axis.Transports, append(slices.Clone(transports), string(axis.Command)))
	}
	if sweep.Values(axis.Variants) == nil {
		sweep = sweep.With(axis.Variants, variantNames(p))
	}
	return sweep
}

func checkCommands(p results.Plan) error {
	wanted := slices.Contains(p.Named(axis.Transports), string(axis.Command))
	others := slices.ContainsFunc(p.Sweeps, func(s results.Sweep) bool {
		return !slices.Equal(s.Values(axis.Transports), []string{string(axis.Command)})
	})
	lacksCommand := slices.ContainsFunc(p.Commands(), func(v results.Variant) bool { return v.ClientCommand == "" })
	given := slices.IndexFunc(settings, func(s setting) bool { return s.ofCommands && s.of(p) != "" })
	switch {
	case slices.ContainsFunc(p.Commands(), func(v results.Variant) bool { return v.ClientCommand != "" && strings.TrimSpace(v.ClientCommand) == "" }):
		return errors.New("--client-cmd is blank")
	case lacksCommand && p.ServerCommand != "":
		return errors.New("--server-cmd needs a --client-cmd, because a run ends when the client's command ends")
	case lacksCommand && given >= 0:
		return fmt.Errorf("--%s needs a --client-cmd", settings[given].key)
	case lacksCommand && wanted:
		return errors.New("--transports command needs a --client-cmd")
	case wanted && !others && (p.Verify || p.Interval > 0 || p.Count > 0):
		return errors.New("--verify, --interval and --count do nothing for a --client-cmd: to say how many messages it sends, give --operations")
	case p.Timeout != 0 && (p.Timeout < time.Second || p.Timeout > maxTimeout):
		return fmt.Errorf("--timeout: %s is outside 1s to %s", p.Timeout, maxTimeout)
	default:
		return checkVariants(p)
	}
}

func checkVariants(p results.Plan) error {
	names := variantNames(p)
	for _, name := range p.Named(axis.Variants) {
		if names == nil {
			return fmt.Errorf("--variant: there is no %s, as variants are sections of a plan file that begin with [[variant]]", name)
		}
		if !slices.Contains(names, name) {
			return fmt.Errorf("--variant: the plan has no variant %s: %s", name, choice.Hint(name, names))
		}
	}
	return nil
}
