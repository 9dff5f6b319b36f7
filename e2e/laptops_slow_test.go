//go:build slow

package e2e

import (
	"debug/macho"
	"os/exec"
	"path/filepath"
	"testing"
)

const wineCommand = "PATH=$PATH:/usr/lib/wine; unshare -rn $(command -v wine64 wine | head -1) "

// prepareWine gives a Wine older than 8.15 the library from which Go's runtime takes random bytes. It forwards to an older function of the same kind.
const prepareWine = wineCommand + `wineboot; library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	printf 'LIBRARY bcryptprimitives\nEXPORTS ProcessPrng = advapi32.SystemFunction036\n' >random.def
	test -e "$library" || ld -m i386pep --shared -e 0 -o "$library" random.def`

// Wine runs the build for Windows. Nothing here can run those for macOS.
func TestSlowLaptopsReadResults(t *testing.T) {
	dir := t.TempDir()
	shell(t, "..", "packaging/laptops "+dir+" 1; cp -r lab/results/testdata/instructions lab/results/testdata/generic-crc "+dir).want(t, 0)
	shell(t, dir, "unzip -q *.zip; for archive in *.tar.gz; do tar -xf $archive; done; grep -q ECharts rxelab_1_windows_amd64/LICENSE.txt").want(t, 0)
	for arch, cpu := range map[string]macho.Cpu{"arm64": macho.CpuArm64, "amd64": macho.CpuAmd64} {
		if file, err := macho.Open(filepath.Join(dir, "rxelab_1_macos_"+arch, "rxelab")); err != nil || file.Cpu != cpu || file.Close() != nil {
			t.Errorf("the build for macOS on %s: %v", arch, err)
		}
	}

	t.Setenv("WINEPREFIX", filepath.Join(dir, "wine"))
	t.Setenv("WINEDEBUG", "-all")
	const wine = wineCommand + "rxelab_1_windows_amd64/rxelab.exe "
	t.Cleanup(func() { _ = exec.Command("sh", "-c", "PATH=$PATH:/usr/lib/wine; wineserver -w").Run() })
	shell(t, dir, prepareWine).want(t, 0)
	for _, command := range []string{"export instructions", "compare instructions generic-crc", "report instructions generic-crc --format markdown"} {
		onLinux := shell(t, dir, binary+" "+command).want(t, 0).stdout
		if got := shell(t, dir, wine+command).want(t, 0).stdout; got != onLinux {
			t.Errorf("%s gives\n%s\nand on Linux\n%s", command, got, onLinux)
		}
	}
	shell(t, dir, binary+" report instructions -o linux.html; "+wine+"report instructions -o windows.html; cmp linux.html windows.html").want(t, 0)
	shell(t, dir, wine+"run --sizes 4K").want(t, statusFailed, "`rxelab run` needs Linux")
}
