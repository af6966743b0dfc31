package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

// show prints the parts of a table that are not empty.
func show(t *Table) string {
	var s strings.Builder
	if t.Features != nil {
		fmt.Fprintf(&s, "%s: ", strings.Join(t.Features, ","))
	}
	for i := range t.Rows() {
		if i < 0 {
			s.WriteString("-")
		} else {
			fmt.Fprint(&s, t.X.Row(i))
		}
	}
	if t.Y.Rows > 0 {
		fmt.Fprintf(&s, " %s=%v", t.Target, t.Y.Data)
	}
	if t.Classes != nil {
		fmt.Fprintf(&s, " of %s", strings.Join(t.Classes, ","))
	}
	return s.String()
}

// outcome shows a table, or else an error's line, column and option.
func outcome(t *Table, err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return fmt.Sprintf("%d:%d %s", e.Line, e.Column, e.Option)
	} else if err != nil {
		return err.Error()
	}
	return show(t)
}

func gzipped(s string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	io.WriteString(w, s)
	w.Close()
	return b.String()
}

type readCase struct {
	file string
	opts Options
	want string
}

// check reads each case as a file, gzipped, and as a pipe that brings a byte at a time.
func check(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		for _, in := range []io.Reader{strings.NewReader(c.file), strings.NewReader(gzipped(c.file)), iotest.OneByteReader(strings.NewReader(c.file))} {
			table, err := Read(in, c.opts)
			if got := outcome(table, err); got != c.want {
				t.Errorf("%.200q from %T\n got %s (%v)\nwant %s", c.file, in, got, err, c.want)
				break
			}
		}
	}
}

func each(want string, files ...string) (cases []readCase) {
	for _, file := range files {
		cases = append(cases, readCase{file: file, want: want})
	}
	return cases
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	check(t, each("a,b: [1.5 -2][3 4000]",
		"a,b\n1.5,-2\n3,4000\n",
		"a,b\r\n1.5,-2\r\n3,4000",
		"a,b\r1.5,-2\r3,4e3\r",
		"\ufeffa;b\n1,5;-2\n3;4,0E+03\n",
		"a;b\n1.5;-2\n3;4000\n",
		"a\tb\n1,5\t-2\n3\t4000\n",
		"a|b\n1.5|-2\n3|4000\n",
		"  a    b\n  1.5 \t -2  \n+3 4000.\n",
		"\n\na,b\n\n1.5,-2\n   \n3,4000\n\n\n",
		"\"a\",\"b\"\n\"1.5\", \"-2\" \n\" 3\",\"4000\"\n",
		"a,b\n\"1,5\",-2\n3,4000\n",
		" a , b \n 1.5 ,\u00a0-2\n3\t, 4000\n",
		"a,b,\n1.5,-2,\n3,4000,\n,,\n,,\n",
		"a,b\n1.5,-2,\n3,4000\n",
		"Results\na,b\n1.5,-2\n3,4000\n",
		"Results 2024\na,b\n1.5,-2\n3,4000\n",
		"Run 7 of 9\nSecond title\n\na,b\n1.5,-2\n3,4000\n",
		"Results, final\n\na,b\n1.5,-2\n3,4000\n",
		"Results,\n,\na,b\n1.5,-2\n3,4000\n",
		"Run 7\na b\n1.5 -2\n3 4000\n",
		"Date,2020-01-01,noon\nSite,Oslo,west\n\na,b\n1.5,-2\n3,4000\n",
		"sep=;\na;b\n1,5;-2\n3;4000\n",
		"# it's a \"note\n# 1,2\na,b\n# more\n1.5,-2\n# 8,9\n3,4000\n#end\n",
		"# a b\n1.5 -2\n3 4000\n",
		",a,b\n0,1.5,-2\n1,3,4000\n",
		"\xff\xfea\x00\t\x00b\x00\n\x001\x00.\x005\x00\t\x00-\x002\x00\n\x003\x00\t\x004\x00e\x003\x00",
	))
	check(t, each("[1.5 -2][3 4]",
		"1.5,-2\n3,4", "1,5;-2\n3;4", "1,5 -2\n3 4", "1.5,-2,\n3,4,", "Results\n1.5,-2\n3,4",
		"Results,\n,\n1.5,-2\n3,4", "Results 2024\n1.5,-2\n3,4", "# Source: here\n1.5 -2\n3 4"))
	check(t, []readCase{
		{"7\n8", Options{}, "[7][8]"},
		{"7\r\r\n8\r\r\n\n# end\n\n", Options{}, "[7][8]"},
		{"sep=,\n7\n8", Options{}, "[7][8]"},
		{"\"sep=;\"\n7,5\n8,5", Options{}, "[7.5][8.5]"},
		{"1,5 2,5\n3,5 4,5", Options{}, "[1.5 2.5][3.5 4.5]"},
		{"0,1\n1,0", Options{}, "[0 1][1 0]"},
		{"Block 1,Block 2\n1,2", Options{}, "Block 1,Block 2: [1 2]"},
		{"Block 1\tBlock 2\n1\t2", Options{}, "Block 1,Block 2: [1 2]"},
		{"Block 1\n1\n2", Options{}, "Block 1: [1][2]"},
		{"K,Na\n1,2", Options{}, "K,Na: [1 2]"},
		{"a,b\n0,1\n0.5,1.5", Options{}, "a,b: [0 1][0.5 1.5]"},
		{",0,1\n0,5,6", Options{}, "0,1: [5 6]"},
		{"size, mm;b\n1,5;2", Options{}, "size, mm,b: [1.5 2]"},
		{"name,2019,2020\nx,1,2", Options{Ignore: []string{"name"}}, "2019,2020: [1 2]"},
		{"a,note\n1,\"x,\"\"\n\n2,y\"\n3,5\" nail", Options{Ignore: []string{"note"}}, "a: [1][3]"},
		{"a;b\n1.234;0.5", Options{}, "a,b: [1.234 0.5]"},
	})
}

func TestAmbiguityNamesTheOptionThatSettlesIt(t *testing.T) {
	check(t, []readCase{
		{"a;b\n1.234;5", Options{}, "2:0 Decimal"},
		{"a;b\n1.234;5", Options{Decimal: ','}, "a,b: [1234 5]"},
		{"a;b\n1.234;5", Options{Decimal: '.'}, "a,b: [1.234 5]"},
		{"a,b\n\"1,234\",5", Options{}, "2:0 Decimal"},
		{"a,b\n\"1,234\",5.5", Options{}, "2:2 Decimal"},
		{"a,b\n\"1,234.5\",5", Options{}, "2:1 Decimal"},
		{"a,b\n\"1,234.5\",5.5", Options{Decimal: '.'}, "a,b: [1234.5 5.5]"},
		{"a;b\n1,5;2.5", Options{Decimal: '.'}, "2:1 Decimal"},
		{"a\n1,5\n2,5", Options{}, "2:0 Separator"},
		{"a\n1,5\n2,5", Options{Separator: ';'}, "a: [1.5][2.5]"},
		{"a\n1,5\n2,5", Options{Decimal: ','}, "a: [1.5][2.5]"},
		{"a\n1,5\n2,5", Options{Separator: ','}, "[1 5][2 5]"},
		{"0,1,2,3\n5,6,7,8", Options{}, "1:0 Header"},
		{"0,1\n0.5,1.5", Options{}, "1:0 Header"},
		{"0,1\n0.5,1.5", Options{Header: WithHeader}, "0,1: [0.5 1.5]"},
		{"0,1\n0.5,1.5", Options{Header: NoHeader}, "[0 1][0.5 1.5]"},
		{"land,2019,2020,2021\nPeru,1,5,2", Options{Ignore: []string{"1"}}, "1:0 Header"},
		{"land,2019,2020,2021\nPeru,1,5,2", Options{Ignore: []string{"1"}, Header: WithHeader}, "2019,2020,2021: [1 5 2]"},
		{"4000,3998,3996\n0.1,0.5,0.2", Options{}, "1:0 Header"},
		{"1,2,3,4\n200,300,400,500", Options{}, "[1 2 3 4][200 300 400 500]"},
		{"200,300,400\n255,255,255", Options{}, "[200 300 400][255 255 255]"},
		{"400.2,401.9,kind\n" + strings.Repeat("1,2,a\n3,4,b\n", 15), Options{Target: "3"}, "1:0 Header"},
		{"mass\n5 kg\n6", Options{}, "2:0 Header"},
		{"$5,−6\n1,2", Options{}, "1:0 Header"},
		{"a\n1\n\n\n2", Options{}, "3:0 SkipIncomplete"},
		{"a\n\n1\n2", Options{}, "2:0 SkipIncomplete"},
		{"about 0.5\n6", Options{}, "1:0 Header"},
		{"mass\n０．５\n6", Options{}, "2:0 Header"},
		{"2020 mass\n6", Options{Header: WithHeader}, "2020 mass: [6]"},
		{"a,2020\n1,2", Options{}, "1:0 Header"},
		{",,x\n1,2,y", Options{Target: "3"}, "1:0 Header"},
		{"a,b\n1,2,3", Options{}, "0:0 SkipLines"},
		{"a,b\n1,2,3", Options{SkipLines: 1}, "[1 2 3]"},
	})
}

func TestFaultsHaveAPlace(t *testing.T) {
	check(t, each("3:2 SkipIncomplete", "a,b\n1,2\n3,\n", "a,b\n1,2\n3,NA", "a,b\n1,2\n3,nan", "a,b\n1,2\n3,#DIV/0!", "a,b\r\n\r\n3,?", "a\tb\n1\t2\n3\t\"\""))
	check(t, each("3:2 Ignore", "a,b\n1,2\n3,x", "a,b\n1,2\n,5 kg", "a,b\n1,2\n3,0x10", "a,b\n1,2\n3,1_0", "a,b\n1,2\n3,1e", "a,b\n1,2\n3,-"))
	check(t, each("3:2 ", "a,b\n1,2\n3,inf", "a,b\n1,2\n3,1e39", "a,b\n1,2\n3,-1e999"))
	check(t, each("3:0 ", "a,b\n1,2\n3", "a,b\n1,2\n3,4,5", "a,b\n1,2\n\"3,4\n5,6", "a,b\n1,2\n\"3\"4,5"))
	check(t, each("3:0 SkipIncomplete", "a,b\n1,2\n,\n3,4"))
	check(t, each("0:0 ", "", "\n\n", "a,b\n", "PK\x03\x04\x14\x00", "a\x00,\x00b\x00\n\x001\x00", "\x00\x01\x02\x03"))
	check(t, []readCase{
		{"a,b\nmm,kg\n1,2", Options{}, "2:1 Ignore"},
		{"n,a\nx,1\ny,2\nTotal,3", Options{Ignore: []string{"n"}}, "4:0 "},
		{"n,a\nTotal,1\ny,2\nTotal,3", Options{Ignore: []string{"n"}}, "a: [1][2][3]"},
	})
	_, err := Read(strings.NewReader("a,b\n1,x"), Options{})
	if want := `dataset: line 2, column 2 ("b"): "x" is not a number; Options.Ignore leaves a column out, and Options.Encode makes features of text`; err.Error() != want {
		t.Errorf("got %q", err)
	}
	cut := gzipped("1,2\n3,4\n")
	if _, err := Read(strings.NewReader(cut[:len(cut)-4]), Options{}); err == nil {
		t.Error("a gzip file that is cut short was read")
	}
}

func TestSkipIncompleteKeepsRowsAligned(t *testing.T) {
	skip := Options{SkipIncomplete: true}
	check(t, []readCase{
		{"a,b\n,1\n2,3\nNA,NA\n,\n4,?\n5,6\n7,\n,\n", skip, "a,b: -[2 3]---[5 6]-"},
		{"a,b\n,\n2,3", skip, "a,b: -[2 3]"},
		{"#REF!,#REF!\n2,3", skip, "-[2 3]"},
		{",0\n2,3", skip, "-[2 3]"},
		{"NA,NA\n2,3", skip, "-[2 3]"},
		{"1,\n2,3", skip, "-[2 3]"},
		{"a\n\"\"\n1\n\n\"\"\n", skip, "a: -[1]--"},
		{"a\n\n1\n\n \n2\n\n", skip, "a: -[1]--[2]"},
		{"a,b\n1,\n2,", skip, "2:2 Ignore"},
		{"a,b,y\n,,p\n1,2,\n3,4,q\n5,6,r", Options{SkipIncomplete: true, Target: "y"}, "a,b: --[3 4][5 6] y=[0 1] of q,r"},
	})
}

func TestEveryLineIsAccountedFor(t *testing.T) {
	noFirst, skip := Options{Ignore: []string{"1"}}, Options{SkipIncomplete: true}
	model := Options{Features: []string{"a", "# of b", "w:h"}}
	check(t, []readCase{
		{"unit,a\n# 1,5\n# 2,6\nA3,7\n# a note, no more\n# 4,8", noFirst, "a: [5][6][7][8]"},
		{"unit,a\n# 1,5\n# 2,6", noFirst, "a: [5][6]"},
		{"# 1,5\n2,6\n#3,7", noFirst, "column 2 of 2: [5][6][7]"},
		{"unit,a\n# 1,5\nA3,7", Options{Target: "unit"}, "a: [5][7] unit=[0 1] of # 1,A3"},
		{"# of b,a,w:h\n2,1,3", model, "a,of b,w:h: [1 2 3]"},
		{"Run\n# w:h,a,# of b\n# in metres\n3,1,2", model, "a,# of b,w:h: [1 2 3]"},
		{"# b,a,ratio c:d\n1,2,3", Options{}, "b,a,ratio c:d: [1 2 3]"},
		{"# a,b\n1,2\n3,4", Options{Header: WithHeader}, "a,b: [1 2][3 4]"},
		{",,\n1,2,3", Options{}, "1:0 SkipIncomplete"},
		{",,\n1,2,3", skip, "-[1 2 3]"},
		{"cat,,\ndog,1,2\ncat,3,4", Options{Ignore: []string{"1"}, SkipIncomplete: true}, "column 2 of 3,column 3 of 3: -[1 2][3 4]"},
		{"\n7\n8", skip, "-[7][8]"},
		{"# seed=1\n\n7\n8", Options{}, "[7][8]"},
		{"None,None\n1,2", Options{}, "1:1 Ignore"},
		{"None,\n1,2", Options{}, "1:1 Ignore"},
		{"None\n1", Options{}, "1:1 Ignore"},
		{"None,None\n1,2", Options{Missing: []string{"None"}, SkipIncomplete: true}, "-[1 2]"},
		{"nil,nil,cat\n1,2,dog", Options{Target: "3"}, "1:0 Header"},
		{"oops,oops\n1,2", Options{}, "1:0 Header"},
		{"x\r1\r\r3\r", skip, "x: [1]-[3]"},
		{"x\r1\r\r\r3\r\r", skip, "x: [1]--[3]"},
		{"x\r\r\n1\r\r\n\r\r\n3\r\r\n", skip, "x: [1]-[3]"},
	})
	table, err := Read(strings.NewReader("Title\n\n# note\na,b\n1,2\n# 8,9\n3,4\n,\n"), Options{})
	if want := "passed over 4 lines without data: 1, 3, 6, 8"; err != nil || len(table.Notes) != 1 || table.Notes[0].Message("") != want {
		t.Errorf("got %v, %v", table, err)
	}
}

func TestThousandsAreNotTakenForDecimals(t *testing.T) {
	check(t, each("3:0 Decimal", "a\tb\n987\t3\n1.234\t4", "a;b\n987;3\n1,234;4", "a\n987\n1.234", "a,b\n987,3\n12.500,4"))
	check(t, []readCase{
		{"a b\n1.234 4\n2.345 4\n987 3", Options{}, "2:0 Decimal"},
		{"n;a\nx;1,234\ny;987", Options{Ignore: []string{"n"}}, "2:0 Decimal"},
		{"a\tb\n987\t3\n12.500\t4", Options{Decimal: ','}, "a,b: [987 3][12500 4]"},
		{"a\tb\n987\t3\n1.234\t0.5", Options{}, "a,b: [987 3][1.234 0.5]"},
		{"a;b\n1,234;5,678", Options{}, "2:0 Decimal"},
		{"a;b\n1,234;5,678", Options{Decimal: ','}, "a,b: [1.234 5.678]"},
		{"a;b\n1,234;5,678", Options{Decimal: '.'}, "a,b: [1234 5678]"},
		{"a;b\n1,234;5,678\n0,5;1", Options{}, "a,b: [1.234 5.678][0.5 1]"},
		{"a\tb\n2.500\t3\n1.234\t4", Options{}, "2:0 Decimal"},
		{"a\n2.500\n1.234", Options{}, "2:0 Decimal"},
		{"a|b\n3|2.500\n4|1.234", Options{Target: "b"}, "2:0 Decimal"},
		{"a b\n3 2.500\n4 1.234", Options{Target: "b"}, "a: [3][4] b=[2.5 1.234]"},
		{"a,b\n2,3\n1.125,4", Options{}, "a,b: [2 3][1.125 4]"},
	})
}

func TestHeadersAndSummariesAreNotRows(t *testing.T) {
	const small = "\n0.1,0.7,0.2\n0.8,0.1,0.5\n0.3,0.4,0.9"
	check(t, each("1:0 Header", "400.5,401.0,401.5"+small, "1042,1007,1033"+small, "1,2,3"+small, "400.5,401.0,401.5\n0.1,0.2,0.3\n0.4,0.1,0.3",
		"2020\n1\n3\n2", "0.5,1.0,1.5\n100,230,170\n140,210,130\n120,250,110", "1990,2000,2015\n5,60000,7", "2019,2020\n1000,2500\n3000,40", "7,9\n0.1,0.7\n0.8,0.1\n0.3,0.9"))
	check(t, each("[900 0.5 0.5][0.1 0.7 0.2][0.8 0.1 0.5][0.3 0.4 0.9]", "900,0.5,0.5"+small))
	noFirst := Options{Ignore: []string{"1"}}
	check(t, []readCase{
		{"n,a\nx,2\ny,4\nTotal,6\nAverage,3", noFirst, "4:0 "},
		{"n,a\nx,2\ny,4\nMEAN:,3\nMax,4\n,", noFirst, "4:0 "},
		{"n,a\nGood,2\nAverage,4\nAverage,3\nMax,1", noFirst, "a: [2][4][3][1]"},
		{"n,a,b\nx,1,5\n\ny,2,6\nz,4,7\nSumme,7,18\nMittel,2.3,6", noFirst, "6:0 "},
		{"n,a,b\nWorld,7,18\nx,1,5\ny,2,6\nz,4,7", noFirst, "2:0 "},
		{"a,n\n2,x\n4,y\n6,Total sales", Options{Ignore: []string{"n"}}, "4:0 "},
		{"n,a\nx,2\ny,4\nSubtotal,6\nz,1", noFirst, "4:0 "},
		{"n,a\nx,2\ny,4\nz,1\nSumme,7", noFirst, "5:0 "},
		{"n,a\nMean Girls,2\nTotal Recall,4", noFirst, "a: [2][4]"},
		{"1\n2\n3\n6", Options{}, "[1][2][3][6]"},
	})
}

func TestColumnsThatFloat32CannotHold(t *testing.T) {
	check(t, each("0:2 Ignore", "a,t\n1,1700000001\n2,1700000002", "a,t\n1,1700000000\n2,1700000710", "a,t\n1,47.6062001\n2,47.6062009",
		npy("<f8", false, "2, 2", pack(binary.LittleEndian, []float64{1, 1700000001, 2, 1700000002}))))
	check(t, []readCase{
		{"1700000001\n1700000001", Options{}, "[1.7e+09][1.7e+09]"},
		{"1700000001\n1800000001", Options{}, "[1.7e+09][1.8e+09]"},
		{"16777216\n16777218", Options{}, "[1.6777216e+07][1.6777218e+07]"},
		{"1\n0.99999994\n1.00000012", Options{}, "[1][0.99999994][1.0000001]"},
		{"0.3\n0.30000000000000004", Options{}, "[0.3][0.3]"},
		{"1700000001\n1700000002", Options{Inputs: 1}, "[1.7e+09][1.7e+09]"},
	})
}

func TestSeparatorsWithinCellsDoNotWin(t *testing.T) {
	check(t, []readCase{
		{"18.0  8 1\t\"ford, torino\"\n15.0  6 2\t\"b 320\"", Options{Ignore: []string{"4"}}, "column 1 of 4,column 2 of 4,column 3 of 4: [18 8 1][15 6 2]"},
		{"\"31.7\",\"t\tu\"\n\"2\",\"v\"", Options{Ignore: []string{"2"}}, "column 1 of 2: [31.7][2]"},
		{"5,\"a;1;2;b\"\n6,c", Options{Ignore: []string{"2"}}, "column 1 of 2: [5][6]"},
		{"My title\na\tb\n1\t2\n3\t4\n\t6", Options{SkipIncomplete: true}, "a,b: [1 2][3 4]-"},
		{"Sales, by region\n\n5,7,1\n3,4,", Options{SkipIncomplete: true}, "[5 7 1]-"},
		{"size;a\n5\";1,5\n6\";2,5", Options{Ignore: []string{"size"}}, "a: [1.5][2.5]"},
		{"5 Jan 2020\t3\n6 Jan 2020\t4", Options{Ignore: []string{"1"}}, "column 2 of 2: [3][4]"},
	})
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("reads long lines")
	}
	widest := strings.Repeat("5,", MaxColumns-1) + "5"
	if table, err := Read(strings.NewReader(widest), Options{}); err != nil || table.X.Cols != MaxColumns {
		t.Errorf("the widest row: %v", err)
	}
	for _, file := range []string{widest + ",5", "1\n" + strings.Repeat("1", MaxLineBytes+1)} {
		if _, err := Read(strings.NewReader(file), Options{}); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.10q...: %v", file, err)
		}
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		s := strconv.FormatFloat(rng.NormFloat64()*float64(uint64(1)<<rng.IntN(60))/1e6, "fe"[rng.IntN(2)], rng.IntN(22), 64)
		want, _ := strconv.ParseFloat(s, 64)
		if got, _, ok := parseNumber([]byte(s)); !ok || got != want {
			t.Fatalf("%s was read as %v", s, got)
		}
	}
}
