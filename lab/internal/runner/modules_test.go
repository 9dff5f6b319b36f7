package runner

import (
	"context"
	"io"
	"strings"
	"testing"

	"rxelab/lab/axis"
	"rxelab/rxe/driver"
)

func TestTheOriginalModuleIsNotBuiltFromTheUsersSource(t *testing.T) {
	for _, baseline := range []axis.Module{axis.Original, axis.Unpatched} {
		p := planOf(t, "rxe-module="+string(baseline))
		p.DriverSource, p.Sweeps[0] = "edited", p.Sweeps[0].With(axis.Modules, []string{string(baseline), string(axis.Built)})
		sources := map[axis.Module]string{}
		var said strings.Builder
		_, err := buildModules(t.Context(), p, func(_ context.Context, name axis.Module, recipe driver.Recipe, _ io.Writer) (module, error) {
			sources[name] = recipe.Source
			return module{}, nil
		}, &said)
		same := baseline == axis.Unpatched
		if err != nil || sources[axis.Built] != "edited" || (sources[baseline] == "edited") != same || strings.Contains(said.String(), "original,built") != same {
			t.Errorf("%s: the sources are %v, the error is %v, and it said %q", baseline, sources, err, said.String())
		}
	}
}

func TestTCPRunsOnTheKernelThatRXEIsComparedOn(t *testing.T) {
	for modules, want := range map[string]string{"built": "for built", "unpatched": "for unpatched", "built,unpatched": "for built", "stock,built": "6.12"} {
		p := planOf(t, "transports=rc,tcp patches=upstream rxe-module=built")
		p.Sweeps[0] = p.Sweeps[0].With(axis.Modules, strings.Split(modules, ","))
		sets, err := buildModules(t.Context(), p, func(_ context.Context, name axis.Module, recipe driver.Recipe, _ io.Writer) (module, error) {
			count, _ := name.Patches(len(recipe.Patches))
			return module{kernel: "for " + string(name), patches: make([]string, count)}, nil
		}, io.Discard)
		tcp := axis.Default
		tcp.Transport = axis.TCP
		if got := (&sweep{modules: sets}).kernelFor(tcp); err != nil || got != want {
			t.Errorf("beside %s, TCP runs on the kernel %q, want %q (%v)", modules, got, want, err)
		}
	}
}
