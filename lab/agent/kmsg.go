package agent

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"rxelab/internal/kreport"
	"rxelab/internal/storage"
)

// kernelLog reads what the kernel logs from now on. A log that could not be opened yields no messages.
type kernelLog struct{ fd int }

func openKernelLog() (kernelLog, error) {
	fd, err := unix.Open("/dev/kmsg", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return kernelLog{-1}, fmt.Errorf("open the kernel's log: %w", err)
	}
	_, _ = unix.Seek(fd, 0, io.SeekEnd) // This seek cannot fail.
	return kernelLog{fd}, nil
}

func (l kernelLog) close() { _ = unix.Close(l.fd) }

// logLines holds messages of the kernel, of level warning or worse.
type logLines []string

// read returns the new messages. It stops early if a flood of them does not end.
func (l kernelLog) read() (lines logLines) {
	const mostRecords, warning = 100_000, 4
	record := make([]byte, 8192)
	for range mostRecords {
		n, err := unix.Read(l.fd, record) // "level,sequence,time,flags;text\n"
		if errors.Is(err, unix.EPIPE) {
			continue // Some messages were overwritten.
		}
		if err != nil {
			break
		}
		head, text, _ := strings.Cut(string(record[:n]), ";")
		head, _, _ = strings.Cut(head, ",")
		text, _, _ = strings.Cut(text, "\n")
		// A program's line has a facility in the higher bits, and so a number above any level.
		if level, _ := strconv.Atoi(head); level <= warning {
			lines = append(lines, text)
		}
	}
	return lines
}

// harmless matches the warnings that say nothing about a run: those of a slow or emulated CPU, of a module
// that we built, of the port mapper that siw does without, of a library that finds a device's limits by trying them,
// and of a disk that was opened in the moment before the kernel had finished adding it.
var harmless = regexp.MustCompile(`^(hrtimer: interrupt took|perf: interrupt took too long|clocksource: Long readout interval|iwpm_)|` +
	`taints kernel|tainting kernel|rxe_create_qp: (returned err = -22|\d+ callbacks suppressed)|block device autoloading is deprecated`)

// report returns the first WARNING or BUG with its trace, as an error.
func (lines logLines) report() error {
	reports := kreport.Find(lines)
	if reports == nil {
		return nil
	}
	return fmt.Errorf("the kernel reported a fault: %s", strings.Join(reports[0].Lines, "\n  "))
}

// warnings returns the first few lines that are not known to be harmless.
func (lines logLines) warnings() []string {
	const most = 8
	found := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return harmless.MatchString(line) || storage.Causes(line) })
	return found[:min(len(found), most)]
}
