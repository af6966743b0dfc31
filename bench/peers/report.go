package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// clearLoss is the ratio below which a loss is more than noise.
const clearLoss = 0.95

// standings is a view of the results under one instruction set.
type standings struct {
	all  results
	isa  string
	ours string // the peer whose speed the ratios give; empty for simdml
}

// fastest returns the fastest result with a figure among a group of peers, or nil.
func (s standings) fastest(workload, group string) (best *result) {
	for _, p := range peers {
		if i := s.all.find(workload, s.isa, p.name); p.among(group) && i >= 0 && s.all[i].samples != nil {
			if best == nil || s.all[i].median() < best.median() {
				best = s.all[i]
			}
		}
	}
	return best
}

// ratio returns simdml's speed over that of the fastest of a group, or NaN if either has no figure.
func (s standings) ratio(workload, group string) float64 {
	ours, theirs := s.fastest(workload, cmp.Or(s.ours, "simdml")), s.fastest(workload, group)
	if ours == nil || theirs == nil {
		return math.NaN()
	}
	return theirs.median() / ours.median()
}

func (s standings) geometricMean(m mean, group string) float64 {
	names, _ := m.workloads(s.isa)
	s.ours = m.ours
	product := 1.0
	for _, name := range names {
		product *= math.Pow(s.ratio(name, group), 1/float64(len(names)))
	}
	return product
}

// judge returns the ratios reached beside the targets, and the lowest share of a
// target reached: 1 or more if all are met, NaN if one could not be judged.
func judge(targets string, ratio func(group string) float64) (text string, share float64) {
	var parts []string
	share = math.Inf(1)
	for target := range strings.FieldsSeq(targets) {
		var choices []string
		var shares []float64
		for choice := range strings.SplitSeq(target, "_or_") {
			group, number, _ := strings.Cut(choice, "=")
			want, _ := strconv.ParseFloat(number, 64)
			got := ratio(group)
			choices = append(choices, fmt.Sprintf("%s %s of %s", strings.Replace(group, blasPeers, "blas", 1), times(got), number))
			shares = append(shares, got/want)
		}
		parts = append(parts, strings.Join(choices, " or "))
		share = min(share, slices.MaxFunc(shares, cmp.Compare))
	}
	return strings.Join(parts, ", "), share
}

func verdict(share float64) string {
	switch {
	case math.IsNaN(share):
		return "no figure"
	case share < 1:
		return "MISSED"
	}
	return "met"
}

// print writes the ratio table for the named workloads, worst first if ranked.
func (s standings) print(out io.Writer, names []string, ranked bool) {
	_, targets := listed(s.isa)
	judged := func(name string) (string, float64) {
		unlisted := "best=1"
		if strings.Contains(name, "/workers=") {
			unlisted = "serial=1"
		} else if s.isa == "go" {
			unlisted = "naive=3"
		}
		return judge(cmp.Or(targets[name], unlisted), func(group string) float64 { return s.ratio(name, group) })
	}
	if ranked {
		share := func(name string) float64 { _, share := judged(name); return share }
		names = slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(share(a), share(b)) })
	}
	t := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(t, "workload (%s)\tsimdml\tof peak\tvs best\t\ttargets\tpeers, fastest first\n", s.isa)
	verdicts := map[string]int{}
	for _, name := range names {
		text, share := judged(name)
		verdicts[verdict(share)]++
		ours, versus := "-", times(s.ratio(name, "best"))
		if r := s.fastest(name, "simdml"); r != nil {
			ours = r.figure()
		}
		if s.ratio(name, "best") < 1 {
			versus += " LOSS"
			verdicts["loss"]++
		}
		if s.ratio(name, "best") < clearLoss {
			verdicts["clear loss"]++
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, ours, percent(s.ratio(name, "peak|limit")), versus, verdict(share), text, s.peerFigures(name))
	}
	t.Flush()
	fmt.Fprintf(out, "\n%d met, %d missed, %d without a figure; %d slower than the best peer, %d of them below %g\n",
		verdicts["met"], verdicts["MISSED"], verdicts["no figure"], verdicts["loss"], verdicts["clear loss"], clearLoss)
	for _, m := range means(s.isa) {
		members, _ := m.workloads(s.isa)
		if slices.ContainsFunc(members, func(name string) bool { return slices.Contains(names, name) }) {
			text, share := judge(m.target, func(group string) float64 { return s.geometricMean(m, group) })
			fmt.Fprintf(out, "%s: geometric mean %s, %s\n", m.title, text, verdict(share))
		}
	}
	s.printNotes(out, names)
}

// peerFigures lists every peer's time. A star marks one from another run than simdml's.
func (s standings) peerFigures(workload string) string {
	var timed results
	var figures, absent []string
	for _, r := range s.all {
		switch {
		case r.workload != workload || r.isa != s.isa || r.peer == "simdml":
		case r.samples == nil:
			absent = append(absent, r.peer+" none")
		default:
			timed = append(timed, r)
		}
	}
	slices.SortFunc(timed, func(a, b *result) int { return cmp.Compare(a.median(), b.median()) })
	ours := s.fastest(workload, "simdml")
	for _, r := range timed {
		figure := r.peer + " " + r.figure()
		if ours != nil && ours.started != r.started {
			figure += "*"
		}
		figures = append(figures, figure)
	}
	return strings.Join(append(figures, absent...), ", ")
}

func (s standings) printNotes(out io.Writer, names []string) {
	notes := map[string][]string{}
	for _, r := range s.all {
		if r.isa == s.isa && r.note != "" && slices.Contains(names, r.workload) {
			notes[r.peer+": "+r.note] = append(notes[r.peer+": "+r.note], r.workload)
		}
	}
	for _, note := range slices.Sorted(maps.Keys(notes)) {
		where := notes[note][0]
		if more := len(notes[note]) - 1; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(out, "%s (%s)\n", note, where)
	}
	if mustHideAVX512() && !canHideAVX512() {
		fmt.Fprintln(out, "this system cannot hide AVX-512, so onnxruntime, litert and jax are not capped at AVX2")
	}
}

// figure returns the time, with the int8 error or the inertia if there is one.
func (r *result) figure() string {
	if r.quality == 0 {
		return duration(r.median())
	}
	return duration(r.median()) + " (" + r.qualityText() + ")"
}

func (r *result) qualityText() string {
	if strings.HasPrefix(r.workload, "Int8") {
		return fmt.Sprintf("%.2f%%", 100*r.quality)
	}
	return fmt.Sprintf("%.6g", r.quality)
}

func percent(share float64) string {
	if math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func times(ratio float64) string {
	switch {
	case math.IsNaN(ratio):
		return "-"
	case ratio >= 10:
		return fmt.Sprintf("%.1fx", ratio)
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func duration(ns float64) string {
	units := []string{"ns", "µs", "ms", "s"}
	for ns >= 999.5 && len(units) > 1 {
		ns, units = ns/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", ns, units[0])
}
