package probes

import (
	"slices"
	"strings"

	"rxelab/internal/category"
)

// classify decides a stack's category. It reads from the leaf towards the
// root, and the first frame that matches a rule decides. There are three exceptions. The frames that
// an interrupt interrupted are ignored. A stack that passes through one of wholeCalls gets
// that call's category, unless it is in a softirq. And a memcpy for one of runCopiers is a copy.
func classify(frames []Frame) Category {
	if entry := slices.IndexFunc(frames, isInterruptEntry); entry >= 0 {
		frames = frames[:entry+1]
	}
	for _, call := range wholeCalls {
		if slices.ContainsFunc(frames, call.frames.match) && !slices.ContainsFunc(frames, softirqs.match) {
			return call.category
		}
	}
	if len(frames) > 0 && !frames[0].Kernel {
		if plainCopies.match(frames[0]) {
			return category.Copy
		}
		return category.User
	}
	if len(frames) > 1 && plainCopies.match(frames[0]) && frames[1].Object == "[rdma_rxe]" && runCopiers.match(frames[1]) {
		return category.Copy
	}
	for _, frame := range frames {
		if !frame.Kernel {
			break
		}
		if name, found := matchRule(frame); found {
			return name
		}
	}
	return category.Other
}

func matchRule(frame Frame) (Category, bool) {
	for _, rule := range rules {
		if rule.frames.match(frame) {
			return rule.category, true
		}
	}
	return "", false
}

func isInterruptEntry(frame Frame) bool { return frame.Kernel && interruptEntries.match(frame) }

// isIdle reports whether the CPU was asleep, and not in an interrupt that woke it.
func isIdle(frames []Frame) bool {
	stop := slices.IndexFunc(frames, func(f Frame) bool { return isInterruptEntry(f) || f.Kernel && sleepers.match(f) })
	return stop >= 0 && !isInterruptEntry(frames[stop])
}

// patterns is a set of frames. "name" is that function and "name*" any that
// starts so, in both cases whatever underscores come first. "[name]" and
// "[name*" are the functions of modules.
type patterns struct {
	exact    map[string]bool
	prefixes []string
}

func named(list string) patterns {
	p := patterns{exact: map[string]bool{}}
	for pattern := range strings.FieldsSeq(list) {
		if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
			p.prefixes = append(p.prefixes, prefix)
		} else {
			p.exact[pattern] = true
		}
	}
	return p
}

func (p patterns) match(frame Frame) bool {
	function := strings.TrimLeft(frame.Function, "_")
	return p.exact[function] || p.exact[frame.Object] || slices.ContainsFunc(p.prefixes, func(prefix string) bool {
		return strings.HasPrefix(function, prefix) || prefix[0] == '[' && strings.HasPrefix(frame.Object, prefix)
	})
}
