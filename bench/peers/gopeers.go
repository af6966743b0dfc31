package main

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/muesli/clusters"
	"github.com/muesli/kmeans"
	"github.com/simdml/simdml/mat"
	"github.com/tphakala/simd/f32"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

var errTransposed = errors.New("has no transposed form")

// operands returns a, b and a new matrix for the result of a Mul or SquaredDistances workload.
func (w *work) operands() (dst, a, b mat.Matrix) {
	return w.shifted(mat.New(w.int("m"), w.int("n"))), w.inputs[0], w.inputs[1]
}

func loadNaive(w *work) (trial, error) {
	if w.params["trans"] != "" {
		return trial{}, errTransposed
	}
	dst, a, b := w.operands()
	return inProcess(dst.Data, func(calls int) {
		for range calls {
			naiveMul(dst.Data, a.Data, b.Data, a.Rows, b.Cols, a.Cols)
		}
	})
}

func naiveMul(dst, a, b []float32, m, n, k int) {
	for i := range m {
		for j := range n {
			var sum float32
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			dst[i*n+j] = sum
		}
	}
}

func loadGonum(w *work) (trial, error) {
	dst, a, b := w.operands()
	form := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	formA, formB := form[w.transposed()[0]], form[w.transposed()[1]]
	return inProcess(dst.Data, func(calls int) {
		for range calls {
			blas32.Gemm(formA, formB, 1, general(a), general(b), 0, general(dst))
		}
	})
}

func general(m mat.Matrix) blas32.General {
	return blas32.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data}
}

func loadVek(w *work) (trial, error) {
	if w.kind != "Mul" {
		return euclidean(w, func(dst, rows, to []float32, count, wrap int) {
			for i, d := 0, len(to); i < count; i++ {
				dst[i&wrap] = vek32.Distance(rows[(i&wrap)*d:][:d], to)
			}
		})
	}
	if w.params["trans"] != "" {
		return trial{}, errTransposed
	}
	dst, a, b := w.operands()
	return inProcess(dst.Data, func(calls int) {
		for range calls {
			vek32.MatMul_Into(dst.Data, a.Data, b.Data, a.Cols)
		}
	})
}

func loadTphakala(w *work) (trial, error) {
	switch w.kind {
	case "Sigmoid":
		return elementwise(w, f32.Sigmoid)
	case "Tanh":
		return elementwise(w, f32.Tanh)
	case "Mul": // it has no matmul, but its batched dot product is one with b transposed
		if w.params["trans"] != "b" {
			return trial{}, errNotItsJob
		}
		dst, a, b := w.operands()
		return inProcess(dst.Data, func(calls int) {
			for range calls {
				for i := range a.Rows {
					f32.DotProductStrided(dst.Row(i), b.Data, a.Row(i), b.Rows, b.Cols, b.Stride)
				}
			}
		})
	}
	return euclidean(w, func(dst, rows, to []float32, count, wrap int) {
		for i, d := 0, len(to); i < count; i++ {
			dst[i&wrap] = f32.EuclideanDistance(rows[(i&wrap)*d:][:d], to)
		}
	})
}

func elementwise(w *work, f func(dst, src []float32)) (trial, error) {
	src := w.inputs[0].Data
	dst := mat.New(1, len(src)).Data
	return inProcess(dst, func(calls int) {
		for range calls {
			f(dst, src)
		}
	})
}

// A distanceLoop sets dst[i&wrap] to the distance between row i&wrap and to, for i below count.
type distanceLoop func(dst, rows, to []float32, count, wrap int)

func distances(w *work, loop distanceLoop) (trial, error) {
	if w.kind == "SquaredDistance" {
		dst := make([]float32, distanceRows)
		return inProcess(dst, func(calls int) { loop(dst, w.inputs[0].Data, w.inputs[1].Data, calls, distanceRows-1) })
	}
	dst, a, b := w.operands()
	return inProcess(dst.Data, func(calls int) {
		for range calls {
			for i := range a.Rows {
				loop(dst.Row(i), b.Data, a.Row(i), b.Rows, -1)
			}
		}
	})
}

// euclidean is for peers that offer only the root. It is squared outside the timing.
func euclidean(w *work, loop distanceLoop) (trial, error) {
	t, err := distances(w, loop)
	roots := t.answer
	t.answer = func() ([]float32, error) {
		r, err := roots()
		return vek32.Mul(r, r), err
	}
	return t, err
}

func loadGomlx(w *work) (trial, error) {
	stdout := os.Stdout
	os.Stdout = nil // it announces its settings there
	backend, err := gobackend.New("parallelism=0,ops_sequential,no_probe")
	os.Stdout = stdout
	if err != nil {
		return trial{}, err
	}
	graph, inputs, err := gomlxGraph(backend, w)
	if err != nil {
		return trial{}, err
	}
	var results []compute.Buffer
	var caveat string
	if !strings.Contains(runtime.Version(), "simd") {
		caveat = "ran without its SIMD kernels, which need Go 1.27 and GOEXPERIMENT=simd"
	}
	return trial{
		caveat: caveat,
		run: func(calls int) (_ time.Duration, err error) {
			start := time.Now()
			for i := 0; i < calls && err == nil; i++ {
				if results != nil {
					_ = results[0].Finalize() // hands the buffer back for the next call
				}
				results, err = graph.Execute(inputs, nil, 0)
			}
			return time.Since(start), err
		},
		answer: func() ([]float32, error) {
			shape, err := results[0].Shape()
			out := make([]float32, shape.Size())
			return out, errors.Join(err, results[0].ToFlatData(out))
		},
		close: backend.Finalize,
	}, nil
}

func gomlxGraph(backend compute.Backend, w *work) (_ compute.Executable, inputs []compute.Buffer, err error) {
	builder := backend.Builder(w.kind)
	f := builder.Main()
	var args []compute.Value
	for i, in := range w.inputs {
		shape := shapes.Make(dtypes.Float32, in.Rows, in.Cols)
		arg, argErr := f.Parameter("ab"[i:i+1], shape, nil)
		buffer, bufferErr := backend.BufferFromFlatData(0, in.Data, shape)
		if err := errors.Join(argErr, bufferErr); err != nil {
			return nil, nil, err
		}
		args, inputs = append(args, arg), append(inputs, buffer)
	}
	var result compute.Value
	switch w.kind {
	case "Sigmoid":
		result, err = f.Logistic(args[0])
	case "Tanh":
		result, err = f.Tanh(args[0])
	default:
		axis := map[bool][]int{false: {0}, true: {1}} // the one summed over
		result, err = f.DotGeneral(args[0], axis[!w.transposed()[0]], nil, args[1], axis[w.transposed()[1]], nil, compute.DotGeneralConfig{})
	}
	if err == nil {
		err = f.Return([]compute.Value{result}, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	graph, err := builder.Compile()
	return graph, inputs, err
}

// muesliRun steers muesli/kmeans through its plotting hook, as it takes neither
// a start nor a number of iterations. Its own first iteration is not timed.
type muesliRun struct {
	start   clusters.Observations
	began   time.Time
	centres clusters.Clusters
}

func (m *muesliRun) Plot(centres clusters.Clusters, iteration int) error {
	switch iteration {
	case 0:
		for i := range centres {
			centres[i].Center = m.start[i].Coordinates()
		}
		m.centres, m.began = centres, time.Now()
	case iterations:
		return errors.New("enough")
	}
	return nil
}

func loadMuesli(w *work) (trial, error) {
	if w.flops > 1e8 {
		return trial{}, errors.New("too slow at this size")
	}
	points, m := observations(w.inputs[0]), &muesliRun{start: observations(w.inputs[1])}
	km, err := kmeans.NewWithOptions(1e-12, m)
	return trial{
		run: func(calls int) (total time.Duration, _ error) {
			for range calls {
				_, _ = km.Partition(points, len(m.start)) // Plot ends it with an error
				total += time.Since(m.began)
			}
			return total, nil
		},
		answer: func() ([]float32, error) {
			inertia := 0.0
			for _, p := range points {
				inertia += p.Distance(m.centres[m.centres.Nearest(p)].Center)
			}
			return []float32{float32(inertia)}, nil
		},
	}, err
}

func observations(m mat.Matrix) (points clusters.Observations) {
	for i := range m.Rows {
		points = append(points, clusters.Coordinates(vek32.ToFloat64(m.Row(i))))
	}
	return points
}
