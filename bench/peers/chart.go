package main

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A panel has a bar for each workload of a selection, wins and losses alike.
type panel struct {
	title, ours, against string
	selection
}

var panels = [][]panel{{
	{"Predict one row, against ONNX Runtime", "simdml", "onnxruntime", oneRow},
	{"Predict one row, against LiteRT", "simdml", "litert", oneRow},
}, {
	{"One row of a real graph, against ONNX Runtime", "simdml", "onnxruntime", graphsOneRow},
	{"One row in int8, both sides with no bound on the error", "unbounded", "best", int8OneRow},
}, {
	{"Predict 1024 rows, against the fastest peer", "simdml", "best", manyRows},
	{"Matmul, against the fastest peer", "simdml", "best", selection{"matmul", `^Mul/m=(\d+)/n=(\d+)/k=(\d+)$`, "$1×$2×$3"}},
}, {
	{"Train with Adam, against the fastest peer", "simdml", "best", trainingRuns},
	{"k-means, against the fastest peer", "simdml", "best", selection{"lloyd embeddings", `^\w+/data=(.*)$`, "$1"}},
}}

var (
	winColour  = color.RGBA{0x00, 0x7d, 0x9c, 0xff}
	lossColour = color.RGBA{0xd9, 0x73, 0x0d, 0xff}
)

// chart draws simdml's speed as a multiple of its peers'.
func (s standings) chart(path string) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	plots := make([][]*plot.Plot, len(panels))
	for i, row := range panels {
		for _, p := range row {
			drawn, err := s.plot(p)
			if err != nil {
				return err
			}
			plots[i] = append(plots[i], drawn)
		}
	}
	image := vgimg.NewWith(vgimg.UseWH(10*vg.Inch, 9.5*vg.Inch), vgimg.UseDPI(150))
	page := draw.New(image)
	heading := plots[0][0].Title.TextStyle
	page.FillText(heading, vg.Point{X: page.Center().X, Y: page.Max.Y - 8},
		fmt.Sprintf("How many times as fast simdml is, on one core (%s, %s). The dashed line is level.", cpuName, s.isa))
	tiles := draw.Tiles{Rows: len(plots), Cols: 2, PadX: 14, PadY: 16, PadTop: 38, PadBottom: 8, PadLeft: 8, PadRight: 8}
	for i, row := range plot.Align(plots, tiles, page) {
		for j, canvas := range row {
			plots[i][j].Draw(canvas)
		}
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(f)
	return errors.Join(err, f.Close())
}

func (s standings) plot(panel panel) (*plot.Plot, error) {
	p := plot.New()
	s.ours = panel.ours
	names, labels := panel.workloads(s.isa)
	if names == nil {
		return nil, fmt.Errorf("there is no chart for the instruction set %q", s.isa)
	}
	slices.Reverse(names) // the axis runs upwards
	slices.Reverse(labels)
	var figures plotter.XYLabels
	longest := 1.0
	for i, name := range names {
		ratio := s.ratio(name, panel.against)
		if math.IsNaN(ratio) {
			return nil, fmt.Errorf("the chart needs figures for %s", name)
		}
		bar, err := plotter.NewBarChart(plotter.Values{ratio}, 11)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.Color, bar.LineStyle.Width = true, float64(i), winColour, 0
		if ratio < 1 {
			bar.Color = lossColour
		}
		p.Add(bar)
		figures.XYs = append(figures.XYs, plotter.XY{X: max(ratio, 1), Y: bar.XMin})
		figure := times(ratio)
		if panel.against == "best" {
			figure += " " + s.fastest(name, panel.against).peer
		}
		figures.Labels = append(figures.Labels, figure)
		longest = max(longest, ratio)
	}
	level, levelErr := plotter.NewLine(plotter.XYs{{X: 1, Y: -0.6}, {X: 1, Y: float64(len(labels)) - 0.4}})
	text, textErr := plotter.NewLabels(figures)
	if err := errors.Join(levelErr, textErr); err != nil {
		return nil, err
	}
	level.Dashes, text.Offset = []vg.Length{2, 2}, vg.Point{X: 4, Y: -3}
	p.Add(level, text)
	p.NominalY(labels...)
	p.HideX()
	p.Title.Text, p.Title.Padding, p.X.Min, p.X.Max = panel.title, 4, 0, longest
	return p, nil
}
