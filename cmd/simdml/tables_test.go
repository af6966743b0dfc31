package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/net"
)

// passengers returns a table with identifiers, text and gaps, in which the women survive.
func passengers() string {
	file := "Id,Survived,Name,Sex,Age\n"
	for i := range 100 {
		age := map[bool]string{true: fmt.Sprint(i % 60)}[i%7 != 0]
		file += fmt.Sprintf("%d,%s,N%d,%s,%s\n", i+1, []string{"no", "yes"}[i%2], i, []string{"male", "female"}[i%2], age)
	}
	return file + "101,,Nobody,male,3\n"
}

func TestATableTrainsAsItIs(t *testing.T) {
	inFolder(t, nil)
	r := must(t, "train - --target Survived -o m"+quick, passengers())
	wantText(t, r.log, `identifiers: "Id"; --numeric`, `"Name"; --categorical`, `"Sex" (2 levels)`, `"Age" (15)`, "1 row with no target")
	wantText(t, must(t, "info m", "").out, "features Sex=female, Sex=male, Age, Age=(missing)", "target Survived", "input input: 4 values from position 1")

	r = must(t, "predict m -", "age,sex\n,female\n30,male\n30,robot\n")
	wantText(t, r.log, `filled: "age" (1)`, `not seen in training: "sex" (1)`)
	lines := strings.Fields(r.out)
	if len(lines) != 4 || !strings.HasPrefix(lines[1], "yes,") || !strings.HasPrefix(lines[2], "no,") {
		t.Fatal(r.out)
	}
	for _, headerless := range []string{"7,no,Al,male,30", "7,Al,male,30"} {
		if got := strings.Fields(must(t, "predict m -", headerless).out)[1]; got != lines[2] {
			t.Errorf("%s gives %s, want %s", headerless, got, lines[2])
		}
	}

	model, err := net.LoadFile("m")
	if err != nil {
		t.Fatal(err)
	}
	encoding, err := dataset.EncodingFrom(model.Metadata())
	row, p := make([]float32, model.Inputs()), make([]float32, 2)
	if err != nil || encoding.Encode(row, []string{"female", ""}) != nil || model.Probabilities(p, row) != nil {
		t.Fatal("the model cannot be served:", err)
	}
	no, yes := string(appendNumber(nil, p[0])), string(appendNumber(nil, p[1]))
	if got := must(t, "predict m - --probabilities", "female,").out; lines[1] != "yes,"+yes || got != "class,p_no,p_yes\nyes,"+no+","+yes+"\n" {
		t.Errorf("Go gives %v, and the command %s and %s", p, lines[1], got)
	}
}

func TestAllFaultyCellsAreNamed(t *testing.T) {
	inFolder(t, nil)
	r := try(t.Context(), "train - --target kind -o m", blobs(40, "a", "b")+"1O0,1,a\n1,n.a.,b\n")
	if wantText(t, r.log, `simdml: standard input: line 42, column 1 ("x"): "1O0"`, "\nsimdml: standard input: line 43, column 2", "--missing"); r.status != 1 {
		t.Errorf("status %d", r.status)
	}
}

func TestClusterUsesTheNumericColumns(t *testing.T) {
	inFolder(t, map[string]string{"data": passengers()})
	r := must(t, "cluster data -k 2 -o k", "")
	wantText(t, r.log, `identifiers: "Id"`, `text: "Survived", "Name", "Sex"`, "skipped 15 incomplete rows")
	if got := must(t, "predict k data", "").out; got != r.out || strings.Count(got, "\n") != 102 || strings.Count(got, `""`) != 15 {
		t.Errorf("predict gives %q, and cluster %q", got, r.out)
	}
	wantText(t, try(t.Context(), "cluster - -k 1", "a,b\n1,\n2,\n3,4\n").log, `2 of 3 rows are incomplete, with missing cells in: "b" (2); --ignore`)
}

// TestRealTables trains on four rows in five and scores the fifth.
func TestRealTables(t *testing.T) {
	dir := corpus(t, ".")
	for _, c := range []struct {
		file           string
		header, target int
		least          float64 // accuracy, or R²
		mistype        *strings.Replacer
	}{
		{"tables/titanic_train.csv", 1, 2, 0.76, nil},
		{"tables/german.csv", 0, 21, 0.72, nil},
		{"tables/horse-colic.csv", 0, 24, 0.78, nil},
		{"tables/adult.data", 0, 15, 0.85, nil},
		{"tables/auto-mpg.data", 0, 1, 0.85, nil},
		{"data/winequality-red.csv", 1, 11, 0.74, strings.NewReplacer("67;0.9968;3.2;", "67;996.8;3.2;")},
	} {
		lines := strings.Split(strings.TrimSpace(content(t, filepath.Join(dir, c.file))), "\n")
		train, test := slices.Clone(lines[:c.header]), slices.Clone(lines[:c.header])
		for i, line := range lines[c.header:] {
			if i%5 == 4 {
				test = append(test, line)
			} else if train = append(train, line); c.mistype != nil {
				train[len(train)-1] = c.mistype.Replace(line)
			}
		}
		inFolder(t, map[string]string{"train": strings.Join(train, "\n"), "test": strings.Join(test, "\n")})
		if r := must(t, fmt.Sprint("train train -o m --target ", c.target), ""); strings.Contains(r.log, "mistyped") != (c.mistype != nil) {
			t.Errorf("%s: %s", c.file, r.log)
		}
		truth, err := dataset.ReadFile("test", dataset.Options{Target: strconv.Itoa(c.target), Encode: true})
		if err != nil {
			t.Fatal(err)
		}
		var right, squaredError, sum, squares float64
		answers := strings.Fields(must(t, "predict m test", "").out)[1:]
		for i, y := range truth.Y.Data {
			answer, _, _ := strings.Cut(answers[i], ",")
			if truth.Classes != nil && answer == truth.Classes[int(y)] {
				right++
			}
			v, _ := strconv.ParseFloat(answer, 64)
			squaredError, sum, squares = squaredError+(v-float64(y))*(v-float64(y)), sum+float64(y), squares+float64(y*y)
		}
		n := float64(len(answers))
		score := right / n
		if truth.Classes == nil {
			score = 1 - squaredError/(squares-sum*sum/n)
		}
		if t.Logf("%s: %.3f", c.file, score); score < c.least || len(answers) != len(test)-c.header {
			t.Errorf("%s: %d answers score below %v", c.file, len(answers), c.least)
		}
	}
}
