package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

func demoCommand(*flag.FlagSet) action { return demo }

func demo(ctx context.Context, c console, _ []string) error {
	x, y := dataset.Digits()
	trainX, heldX := holdOutFifth(x)
	trainY, heldY := holdOutFifth(y)
	fmt.Fprintf(c.out, "isa %s\n\n", mat.ISA())
	fmt.Fprintf(c.out, "A 64-25-15-10 network on %d handwritten digits, with %d more held out\n", trainX.Rows, heldX.Rows)

	model, err := net.Sequential(x.Cols, net.Dense(25, net.Sigmoid), net.Dense(15, net.Sigmoid), net.Dense(10, net.Softmax))
	if err != nil {
		return err
	}
	trainer, err := model.Compile(net.Config{Optimizer: net.Adam{Rate: 0.003}})
	if err != nil {
		return err
	}
	const epochs = 100
	start := time.Now()
	if _, err := trainer.Fit(ctx, trainX, trainY, net.FitOptions{Epochs: epochs, Standardize: true}); err != nil {
		return err
	}
	trained := time.Since(start)
	score, err := model.Evaluate(heldX, heldY, net.CrossEntropy)
	if err != nil {
		return err
	}
	const rounds = 20
	outputs := make([]float32, model.Outputs())
	start = time.Now()
	for i := range rounds * heldX.Rows {
		if err := model.Predict(outputs, heldX.Row(i%heldX.Rows)); err != nil {
			return err
		}
	}
	predicted := time.Since(start) / time.Duration(rounds*heldX.Rows)
	fmt.Fprintf(c.out, "accuracy %.3f\ntraining %s for %d epochs\nprediction %s a row\n\n", score.Accuracy, short(trained), epochs, short(predicted))

	start = time.Now()
	groups, err := cluster.KMeans(ctx, x, cluster.Config{K: 10})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "k-means with k=10 on all %d digits\ninertia %.0f\nclustering %s\n", x.Rows, groups.Inertia, short(time.Since(start)))
	return err
}

// holdOutFifth sets every fifth row of m apart from the rest.
func holdOutFifth(m mat.Matrix) (rest, fifth mat.Matrix) {
	rest, fifth = mat.New(m.Rows-m.Rows/5, m.Cols), mat.New(m.Rows/5, m.Cols)
	for i := range m.Rows {
		if i%5 == 4 {
			copy(fifth.Row(i/5), m.Row(i))
		} else {
			copy(rest.Row(i-i/5), m.Row(i))
		}
	}
	return rest, fifth
}
