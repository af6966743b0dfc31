package dataset

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

func TestTargetAndIgnore(t *testing.T) {
	const file = "id,Bill Length,y\n7,1,dog\n8,2,cat\n"
	check(t, []readCase{
		{file, Options{Target: "Y", Ignore: []string{"1"}}, "Bill Length: [1][2] y=[1 0] of cat,dog"},
		{file, Options{Ignore: []string{"bill_length", "3"}}, "id: [7][8]"},
		{file, Options{Target: "z"}, "0:0 "},
		{file, Options{Target: "0"}, "0:0 "},
		{file, Options{Target: "y", Ignore: []string{"1", "2"}}, "0:0 "},
		{file, Options{Target: "y", Classes: []string{"dog", "eel", "cat"}}, "id,Bill Length: [7 1][8 2] y=[0 2] of dog,eel,cat"},
		{file, Options{Target: "y", Classes: []string{"dog", "eel"}}, "3:3 "},
		{"1,5", Options{Target: "2", Task: Regression}, "column 1 of 2: [1] =[5]"},
		{"x,y\n5,1.0\n6,0.0", Options{Target: "y", Classes: []string{"0", "1"}}, "x: [5][6] y=[1 0] of 0,1"},
		{"x,y\n5,ZA\n6,NA\n7,?", Options{Target: "y", Missing: []string{"?"}, SkipIncomplete: true}, "x: [5][6]- y=[1 0] of NA,ZA"},
		{"x,y\n5,1\n-99.0,2\n7,-", Options{Missing: []string{"-99", "-"}, SkipIncomplete: true}, "x,y: [5 1]--"},
		{"1,a\n2,b", Options{Target: "2"}, "column 1 of 2: [1][2] =[0 1] of a,b"},
	})
}

func TestTargetDecidesTheTask(t *testing.T) {
	var run []string
	for i := range 300 {
		run = append(run, fmt.Sprint(i%30))
	}
	for _, c := range []struct {
		values string
		task   Task
		want   string
	}{
		{"+1 -1 +1", DetectTask, "[-1 +1]"},
		{"+1 -1 1.0", DetectTask, "4:2 Task"},
		{"1 0 1.0", Classification, "[0 1 1.0]"},
		{"1.0 0.0 1.0", DetectTask, "[0.0 1.0]"},
		{"1.000000000000000000e+00 0.000000000000000000e+00", DetectTask, "[0 1]"},
		{"02139 02116", DetectTask, "[02116 02139]"},
		{"7 007", Classification, "[007 7]"},
		{"1.10 1.1 1E3 1000 1E99", Classification, "[1.1 1.10 1000 1E3 1E99]"},
		{"9007199254740993 9007199254740992", DetectTask, "[9007199254740992 9007199254740993]"},
		{"ZA NA BW", DetectTask, "3:2 Missing"},
		{"1 NA 2", DetectTask, "3:2 SkipIncomplete"},
		{"1700000001 1700000002 1700000070", DetectTask, "0:2 Ignore"},
		{"10 9 3 10 9 3", DetectTask, "[3 9 10]"},
		{"10 9 3", DetectTask, "[]"},
		{"10 9 3", Classification, "[3 9 10]"},
		{"0.5 1 0.5 1", DetectTask, "[]"},
		{"0 1 0 1", Regression, "[]"},
		{strings.Join(run, " "), DetectTask, fmt.Sprint(run[:30])},
		{strings.Join(run[:90], " "), DetectTask, "[]"},
		{"\u00e9 e\u0301 None", DetectTask, "[None \u00e9]"},
		{"1 2 3+", DetectTask, "4:2 Task"},
		{"3+ 2 1", Classification, "[1 2 3+]"},
		{"a b", Regression, "2:2 Task"},
		{"cat dog Cat", DetectTask, "4:2 Task"},
		{"cat dog Cat", Classification, "[Cat cat dog]"},
		{"cat cat", DetectTask, "0:0 "},
		{"cat caf\xe9", DetectTask, "3:2 "},
	} {
		file := "x,y\n5," + strings.ReplaceAll(c.values, " ", "\n5,")
		table, err := Read(strings.NewReader(file), Options{Target: "y", Task: c.task})
		got := outcome(table, err)
		if err == nil {
			got = fmt.Sprint(table.Classes)
		}
		if got != c.want {
			t.Errorf("%.40s with task %d: got %s (%v), want %s", c.values, c.task, got, err, c.want)
		}
	}
}

func TestLabelsFile(t *testing.T) {
	for _, c := range []readCase{
		{"big cat\ndog 2\nbig cat", Options{}, "[5][6][7] =[0 1 0] of big cat,dog 2"},
		{"kind\ndog\ncat\ndog", Options{}, "[5][6][7] kind=[1 0 1] of cat,dog"},
		{"price\n0.5\n1\n2", Options{}, "[5][6][7] price=[0.5 1 2]"},
		{"id,kind\n1,a\n2,b\n3,a", Options{Target: "kind"}, "[5][6][7] kind=[0 1 0] of a,b"},
		{"kind\na\nb\na", Options{Target: "kind"}, "[5][6][7] kind=[0 1 0] of a,b"},
		{"id,kind\np,a\nq,b\nr,a", Options{Target: "kind"}, "[5][6][7] kind=[0 1 0] of a,b"},
		{"id,kind\n1,a\n2,b\n3,a", Options{}, "0:0 Target"},
		{"a\nb\na\nb", Options{}, "0:0 "},
		{"1\n2", Options{}, "0:0 "},
		{"NA\nZA\nNA", Options{Missing: []string{}}, "[5][6][7] =[0 1 0] of NA,ZA"},
		{npy("|S3", false, "3,", "1.11E3010"), Options{Task: Classification}, "[5][6][7] =[0 2 1] of 1.1,010,1E3"},
		{npy("<i8", false, "3,", pack(binary.LittleEndian, []int64{1 << 53, 1<<53 + 1, 1 << 53})), Options{}, "[5][6][7] =[0 1 0] of 9007199254740992,9007199254740993"},
		{"y\nNA\na\nb", Options{}, "2:1 Missing"},
		{"y\nNA\na\nb", Options{SkipIncomplete: true}, "-[6][7] y=[0 1] of a,b"},
		{"\x00\x00\x08\x01\x00\x00\x00\x03\x09\x00\x09", Options{}, "[5][6][7] =[1 0 1] of 0,9"},
		{npy("<U2", false, "3,", "b\x00\x00\x00\xe9\x00\x00\x00"+strings.Repeat("a\x00\x00\x00\x00\x00\x00\x00", 2)), Options{}, "[5][6][7] =[1 0 0] of a,bé"},
	} {
		c.opts.Labels = strings.NewReader(c.file)
		table, err := Read(strings.NewReader("5\n6\n7"), c.opts)
		if got := outcome(table, err); got != c.want {
			t.Errorf("%q: got %s (%v), want %s", c.file, got, err, c.want)
		}
	}
	table, err := Read(strings.NewReader("NA\n6\n7"), Options{SkipIncomplete: true, Labels: strings.NewReader("a\nb\nc")})
	if got := outcome(table, err); got != "-[6][7] =[0 1] of b,c" {
		t.Errorf("with a row of data skipped: %s", got)
	}
}

func TestColumnsFitTheModel(t *testing.T) {
	named := Options{Features: []string{"bill_length", "mass"}}
	positional := Options{Features: []string{"column 2 of 3", "column 3 of 3"}}
	check(t, []readCase{
		{"MASS,y,Bill Length\n2,,1", named, "Bill Length,MASS: [1 2]"},
		{"1,2", named, "[1 2]"},
		{"cat,1,2", named, "column 2 of 3,column 3 of 3: [1 2]"},
		{"0,5,2", named, "0:0 Ignore"},
		{"bill_length,weight\n1,2", named, "0:0 SkipLines"},
		{"bill_length,mass,mass\n1,2,3", named, "0:0 Ignore"},
		{"bill_length,mass,mass\n1,2,3", Options{Features: named.Features, Ignore: []string{"2"}}, "bill_length,mass: [1 3]"},
		{"a,A,a\n1,2,3", Options{Features: []string{"A", "a", "a"}}, "A,a,a: [2 1 3]"},
		{"2020,2019\n1,2", Options{Features: []string{"2019", "2020"}}, "2019,2020: [2 1]"},
		{"9,1,2", positional, "column 2 of 3,column 3 of 3: [1 2]"},
		{"p,q\n1,2", positional, "p,q: [1 2]"},
		{"Label,p,q\n9,1,2", Options{Inputs: 2}, "p,q: [1 2]"},
		{"1", Options{Inputs: 2}, "0:0 "},
	})
}

func TestCellStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"cat": "cat", "": `""`, "-1": "-1", "+1": "+1", "-1.5e3": "-1.5e3", "a-b": "a-b",
		"=1+1": "'=1+1", "-1+1": "'-1+1", "@x": "'@x", " +a": "' +a", "\t=a": "\"'\t=a\"", "＝a": "'＝a",
		`=f("a",b)`: `"'=f(""a"",b)"`, "a\nb": "\"a\nb\"",
	} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLabelsThatAreAllMissingAreBlamed(t *testing.T) {
	_, err := Read(strings.NewReader("5\n6"), Options{SkipIncomplete: true, Labels: strings.NewReader("NA\nNA")})
	if err == nil || err.Error() != "dataset: labels file: every label is missing" {
		t.Errorf("the error is %v", err)
	}
}
