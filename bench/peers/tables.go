package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// A column gives a workload's cell, which is "-" where a figure is missing.
type column struct {
	title string
	cell  func(s standings, workload string) string
}

// blocks holds the generated parts of the docs, by the names in their markers.
var blocks = map[string]func(standings) string{
	"versions": func(standings) string {
		var rows [][]string
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			rows = append(rows, []string{name, versions[name]})
		}
		return markdown([]string{"Program", "Version"}, rows)
	},
	"means":   meansTable,
	"sweeps":  sweepsTable,
	"one-row": tableOf("Network", oneRow, ourTime, versus("ONNX Runtime", "onnxruntime"), versus("LiteRT", "litert"), onAVX2(versusBest)),
	"many-rows": tableOf("Network", manyRows,
		ourTime, versus("ONNX Runtime", "onnxruntime"), versus("LiteRT", "litert"), ofPeak, onAVX2(versusBest)),
	"widths": tableOf("Network, rows", selection{"widths", `^Predict/net=(.*)/act=(\w+)/batch=(\d+)$`, "$1 $2, $3"},
		ourTime, versus("ONNX Runtime", "onnxruntime"), versus("LiteRT", "litert"), onAVX2(versusBest)),
	"graphs": tableOf("Graph, rows", selection{"graphs", `^Graph/case=(\w+)/.*batch=(\d+)$`, "$1, $2"},
		ourTime, versus("ONNX Runtime", "onnxruntime"), onAVX2(versus("ONNX Runtime", "onnxruntime"))),
	"int8": tableOf("Network, rows", selection{"int8", `^Int8/net=([^/]*)/.*/batch=(\d+)$`, "$1, $2"},
		timeOf("Time", "unbounded"), unbounded(versus("float32", "float32")), unbounded(versusBest), onAVX2(unbounded(versusBest)),
		timeOf("Time with the default bound", "simdml"), versus("fastest peer", "best")),
	"int8-errors": tableOf("Network", int8OneRow, qualityOf("simdml, no bound", "unbounded"), qualityOf("simdml, default bound", "simdml"),
		qualityOf("LiteRT, dynamic", "litert-dynamic"), qualityOf("LiteRT, static", "litert-static"),
		qualityOf("ONNX Runtime, dynamic", "onnxruntime-dynamic"), qualityOf("ONNX Runtime, static", "onnxruntime-static")),
	"train": tableOf("Network", trainingRuns,
		ourTime, versus("JAX", "jax"), versus("PyTorch", "pytorch"), versus("scikit-learn", "sklearn"), ofPeak, onAVX2(versus("JAX", "jax"))),
	"fit-row": tableOf("Network", selection{"train", `^FitRow/.*/net=([^/]*)/.*$`, "$1"},
		ourTime, timeOf("One step of a long call", "step")),
	"matmul": tableOf("Work, m×n×k", selection{"matmul awkward", `^(Mul\w*)/m=(\d+)/n=(\d+)/k=(\d+)(/(trans|offset)=.*)?$`, "$1 $2×$3×$4$5"},
		ourTime, ofPeak, versusBest, onAVX2(ofPeak), onAVX2(versusBest)),
	"vectors":    tableOf("Work", selection{"vectors", `^.*$`, "$0"}, ourTime, versusBest, onAVX2(versusBest)),
	"lloyd":      tableOf("Data", selection{"lloyd", `^Lloyd/data=(.*)$`, "$1"}, ourTime, versusBest, onAVX2(versusBest)),
	"more-lloyd": tableOf("Data", selection{"kmeans", `^Lloyd/data=(.*/k=\d+)$`, "$1"}, ourTime, versusBest),
	"kmeans": tableOf("Data", selection{"kmeans", `^KMeans/data=(.*)$`, "$1"},
		ourTime, versus("scikit-learn", "sklearn"), qualityOf("Inertia", "simdml"), qualityOf("scikit-learn's", "sklearn")),
	"embeddings": tableOf("Rows × columns, k", selection{"embeddings", `^.*/n=(\d+)/d=(\d+)/k=(\d+)$`, "$1 × $2, $3"},
		ourTime, versus("faiss", "faiss"), onAVX2(versus("faiss", "faiss")), qualityOf("Inertia", "simdml"), qualityOf("faiss's", "faiss")),
	"nearest": tableOf("Centroids × columns, rows", selection{"nearest", `^.*/d=(\d+)/k=(\d+)/.*/batch=(\d+)$`, "$2 × $1, $3"},
		ourTime, versus("faiss", "faiss"), onAVX2(versus("faiss", "faiss"))),
	"workers": tableOf("Work", selection{"matmul train kmeans", `^(.*)/workers=2$`, "$1"}, ourTime, versus("one worker", "serial")),
	"refine":  tableOf("Data", selection{"kmeans", `^Refine/data=(.*)$`, "$1"}, ourTime, timeOf("Without `Refine`", "plain")),
}

var (
	ourTime = timeOf("Time", "simdml")
	ofPeak  = column{"Of peak", func(s standings, workload string) string { return percent(s.ratio(workload, "peak")) }}

	versusBest = column{"vs fastest peer", func(s standings, workload string) string {
		ratio := s.ratio(workload, "best")
		if math.IsNaN(ratio) {
			return "-"
		}
		return boldIfLoss(ratio) + " " + s.fastest(workload, "best").peer
	}}
)

func versus(title, group string) column {
	return column{"vs " + title, func(s standings, workload string) string { return boldIfLoss(s.ratio(workload, group)) }}
}

func timeOf(title, peer string) column {
	return resultColumn(title, peer, func(r *result) string { return duration(r.median()) })
}

func qualityOf(title, peer string) column { return resultColumn(title, peer, (*result).qualityText) }

func resultColumn(title, peer string, text func(*result) string) column {
	return column{title, func(s standings, workload string) string {
		if r := s.fastest(workload, peer); r != nil {
			return text(r)
		}
		return "-"
	}}
}

func unbounded(c column) column {
	return column{c.title, func(s standings, workload string) string {
		s.ours = "unbounded"
		return c.cell(s, workload)
	}}
}

func onAVX2(c column) column {
	return column{c.title + ", AVX2", func(s standings, workload string) string { return c.cell(standings{all: s.all, isa: "avx2"}, workload) }}
}

func boldIfLoss(ratio float64) string {
	if ratio < 0.995 { // what rounds to 1.00 is level
		return "**" + times(ratio) + "**"
	}
	return times(ratio)
}

func tableOf(heading string, rows selection, columns ...column) func(standings) string {
	return func(s standings) string {
		names, labels := rows.workloads(s.isa)
		header, body := []string{heading}, make([][]string, len(names))
		for _, c := range columns {
			header = append(header, c.title)
		}
		for i, name := range names {
			body[i] = []string{labels[i]}
			for _, c := range columns {
				body[i] = append(body[i], c.cell(s, name))
			}
		}
		return markdown(header, body)
	}
}

func meansTable(s standings) string {
	var rows [][]string
	for _, m := range means(s.isa) {
		group, _, _ := strings.Cut(m.target, "=")
		rows = append(rows, []string{m.title, boldIfLoss(s.geometricMean(m, group)), boldIfLoss(standings{all: s.all, isa: "avx2"}.geometricMean(m, group))})
	}
	return markdown([]string{"Geometric mean", "Ratio", "On AVX2"}, rows)
}

// sweepsTable sums up the groups that are too long to list, against the fastest peer.
func sweepsTable(s standings) string {
	var rows [][]string
	for _, group := range []string{"batches", "shapes", "tiny-shapes"} {
		for _, isa := range slices.Compact([]string{s.isa, "avx2"}) {
			names, _ := listed(isa, group)
			ratio := func(name string) float64 { return standings{all: s.all, isa: isa}.ratio(name, "best") }
			names = slices.DeleteFunc(names, func(name string) bool { return math.IsNaN(ratio(name)) })
			if len(names) == 0 {
				continue
			}
			slices.SortFunc(names, func(a, b string) int { return cmp.Compare(ratio(a), ratio(b)) })
			losses := sort.Search(len(names), func(i int) bool { return ratio(names[i]) >= clearLoss })
			rows = append(rows, []string{group, isa, fmt.Sprint(len(names)), times(ratio(names[len(names)/2])),
				fmt.Sprint(losses), boldIfLoss(ratio(names[0])) + " `" + names[0] + "`"})
		}
	}
	return markdown([]string{"Group", "Instruction set", "Cases", "Median", fmt.Sprint("Below ", clearLoss), "Worst"}, rows)
}

func markdown(header []string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := line(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, row := range rows {
		text += line(row)
	}
	return text
}

var markedBlock = regexp.MustCompile(`(?s)<!-- table (\S+) -->\n.*?<!-- end -->`)

// updateDocs rewrites what lies between each "<!-- table NAME -->" of a file and the next "<!-- end -->".
func (s standings) updateDocs(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if found := markedBlock.FindAll(page, -1); found == nil || len(found) != strings.Count(string(page), "<!-- table ") {
		return fmt.Errorf("%s needs markers in pairs: <!-- table NAME --> and <!-- end -->", path)
	}
	text := markedBlock.ReplaceAllStringFunc(string(page), func(old string) string {
		name := markedBlock.FindStringSubmatch(old)[1]
		if blocks[name] == nil {
			err = fmt.Errorf("%s: no table is called %q", path, name)
			return old
		}
		return "<!-- table " + name + " -->\n" + blocks[name](s) + "<!-- end -->"
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}
