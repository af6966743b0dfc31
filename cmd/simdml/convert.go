package main

import (
	"context"
	"flag"
	"fmt"
	"os"
)

func convertCommand(flags *flag.FlagSet) action {
	load := modelFlags(flags)
	return func(_ context.Context, c console, files []string) error {
		in, _ := os.Stat(files[0])
		if files[0] == "-" {
			in = stat(c.in)
		}
		if out, _ := os.Stat(files[1]); os.SameFile(in, out) {
			return fmt.Errorf("%s is both the input and the output", files[1])
		}
		if err := checkOutput(files[1]); err != nil {
			return err
		}
		m, err := load(c, files[0])
		if err != nil {
			return err
		}
		if m.network == nil {
			return fmt.Errorf("%s holds a k-means model, and only networks can be converted", files[0])
		}
		return saveNetwork(files[1], m.network)
	}
}
