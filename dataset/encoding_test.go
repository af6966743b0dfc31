package dataset

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// tableOf returns a CSV file with the given header, if any, and n rows.
func tableOf(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.TrimPrefix(strings.Join(lines, "\n"), "\n") + "\n"
}

func encoded(t *testing.T, file string, opts Options) *Table {
	t.Helper()
	opts.Encode = true
	table, err := Read(strings.NewReader(file), opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func messages(notes []*Error) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.Message(note.Option))
	}
	return strings.Join(lines, "\n")
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// reloaded returns e as a model's metadata gives it back.
func reloaded(t *testing.T, e *Encoding) *Encoding {
	t.Helper()
	e, err := EncodingFrom(e.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

const people = "id,y,name,sex,age\n1,1,Al,m,20\n2,0,Bo,é,\n3,,Cy,m,90\n4,1,Di,m,30\n5,0,Ed,é,?\n6,0,Flo,,50\n"

func TestEncode(t *testing.T) {
	on := Options{Encode: true, Target: "y"}
	with := func(change func(*Options)) Options { o := on; change(&o); return o }
	check(t, []readCase{
		{people, on, "sex=m,sex=é,age,age=(missing): [1 0 20 0][0 1 30 1]-[1 0 30 0][0 1 30 1][1 0 50 0] y=[1 0 1 0 0] of 0,1"},
		{people, with(func(o *Options) { o.SkipIncomplete, o.Task, o.Numeric = true, Regression, []string{"id"} }), "id,sex=m,age: [1 1 20]--[4 1 30]-- y=[1 1]"},
		{"zip,y\n02116,a\n7,b\n02116,a", with(func(o *Options) { o.Categorical = []string{"zip"} }), "zip=02116,zip=7: [1 0][0 1][1 0] y=[0 1 0] of a,b"},
		{"p,x\ne,y\np,y\ne,x", Options{Encode: true, Target: "1"}, "column 2 of 2=x,column 2 of 2=y: [1 0][0 1][0 1][1 0] =[1 0 1 0] of e,p"},
		{"y,c\np,x\ne,z\np,x", Options{Encode: true, Target: "1"}, "c=x,c=z: [1 0][0 1][1 0] y=[1 0 1] of e,p"},
		{"c,x\n" + strings.Repeat("m,5\n", 10) + "M.,5\nAa,5\naa,5", Options{Encode: true}, "c=m,c=Aa,c=aa,x: " + strings.Repeat("[1 0 0 5]", 11) + "[0 1 0 5][0 0 1 5]"},
		{"x,y\n1,a\nsee below,\n2,b", on, "x: [1]-[2] y=[0 1] of a,b"},
		{"c,y\n\nx,p\nz,e\nx,p", on, "c=x,c=z: [1 0][0 1][1 0] y=[1 0 1] of e,p"},
		{"1,2\n3,5", Options{Encode: true}, "[1 2][3 5]"},
		{"x,y\n1,ZA\n2,NA\n3,BW", on, "3:2 Missing"},
		{"x,y\n1,EU\n2,NA\n3,APAC", on, "3:2 Missing"},
		{"x,y\n1,YES\n2,NA\n3,NO", on, "x: [1]-[3] y=[1 0] of NO,YES"},
		{"x,y\n1,cat\n2,NA\n3,dog", on, "x: [1]-[3] y=[0 1] of cat,dog"},
		{"c,y\ncaf\xe9,a\ntea,b\ntea,a", on, "2:1 "},
		{"n,y\nAl,a\nBo,b", on, "0:0 Categorical"},
		{"t\n1700000001\n1700000002", Options{Encode: true}, "0:1 Ignore"},
		{people, Options{Encode: true, NumbersOnly: true}, "y,age: [1 20]--[1 30]-[0 50]"},
		{"a,b\n1,\n2,\n3,4", Options{Encode: true, NumbersOnly: true}, "0:0 Ignore"},
	})
	wantParts(t, messages(encoded(t, people, on).Notes), `identifiers: "id"; Numeric`, `free text or identifiers: "name"; Categorical`,
		`one-hot encoded: "sex" (2 levels)`, `filled: "sex" (1), "age" (2)`, "1 row with no target")
}

func TestEncodeTellsKindsOfColumnApart(t *testing.T) {
	table := encoded(t, tableOf("row,year,ticket,doors,town,CardId", 1000, func(i int) string {
		ticket := fmt.Sprint(9000 + i)
		if i%4 == 1 {
			ticket = "PC " + ticket
		}
		return fmt.Sprintf("%d,%d,%s,%s,t%d,%d", i+i/4, 1000+i, ticket, []string{"2", "4", "5more"}[i%3], min(i%200, 2)*max(1, i%200-189), 1700000000+i)
	}), Options{})
	if got := strings.Join(table.Features, " "); got != "year doors=2 doors=4 doors=5more town=t2 town=(other)" {
		t.Error(got)
	}
	many := encoded(t, tableOf("c,x", 3000, func(i int) string { return fmt.Sprintf("c%d,0.5", i%150) }), Options{})
	if many.X.Cols != maxLevels+2 {
		t.Errorf("150 levels and a number give %d features", many.X.Cols)
	}
}

func TestAmountsAreNumbers(t *testing.T) {
	on, learned := Options{Encode: true}, encoded(t, "cost,share\n\"$1,200.50\",5%\n-$6,7.5%", Options{}).Encoding
	model := Options{Encoding: reloaded(t, learned)}
	check(t, []readCase{
		{"a,b\n$5,1%\n-$6,2 %\n$-7.5,-3%", on, "a,b: [5 1][-6 2][-7.5 -3]"},
		{"a;b\n1.234,5 €;1\n2.500 €;2", on, "a,b: [1234.5 1][2500 2]"},
		{"a,b\n\"950,123\",1.5\n\"1,006,095\",2", on, "a,b: [950123 1.5][1.006095e+06 2]"},
		{"x,y\n1,$5.50\n2,$7", Options{Encode: true, Target: "y"}, "x: [1][2] y=[5.5 7]"},
		{"x,y\n1,5%\n2,7%", Options{Encode: true, Target: "y", Task: Classification}, "x: [1][2] y=[0 1] of 5%,7%"},
		{"a\n$5\n$7\n$5", Options{Encode: true, Categorical: []string{"a"}}, "a=$5,a=$7: [1 0][0 1][1 0]"},
		{"a,b\n\"$1,234\",1\n$987,2", on, "2:0 Decimal"},
		{"a,b\n$5,1\n€6,2\n$7,3", on, "3:1 Missing"},
		{"a,b\n5%,1\n0.06,2\n7%,3", on, "2:1 Missing"},
		{"a,b\n$5,1", Options{}, "2:1 Ignore"},
		{"share,cost\n8%,\"$2,000\"\n9,-$1", Options{Encoding: model.Encoding, Decimal: '.'}, "cost,share: [2000 8][-1 9]"},
		{"share,cost\n8%,€2", model, "2:2 Ignore"},
	})
	row, record := make([]float32, 2), []string{"-$2,000", "8"}
	if allocations := testing.AllocsPerRun(5, func() { model.Encoding.Encode(row, record) }); fmt.Sprint(row) != "[-2000 8]" || allocations > 0 {
		t.Errorf("%q gives %v with %v allocations", record, row, allocations)
	}
}

func TestDatesAndCodesAreNotMisread(t *testing.T) {
	table := encoded(t, tableOf("day,hour,ip,x", 240, func(i int) string {
		return fmt.Sprintf("2011-01-%02d,%02d.00.00,%s,0.5", 1+i/12, i%12, []string{"192.168.100.200", "10.0.0.1", "10.0.0.1"}[i%3])
	}), Options{})
	if wantParts(t, messages(table.Notes), `dates: "day"; Categorical`, `"hour" (12 levels), "ip" (2 levels)`); table.X.Cols != 15 {
		t.Error(table.Features)
	}
	codes := tableOf("code,y", 200, func(i int) string { return fmt.Sprintf("%s%d,text %d", "V"[:i%20/19], 400+i%30+i/100*50+i/20, i) })
	check(t, []readCase{
		{codes, Options{Encode: true, Ignore: []string{"y"}}, "21:1 Categorical"},
		{codes, Options{Encode: true, Categorical: []string{"code"}, Target: "y"}, "0:0 Task"},
	})
}

func TestTheTrainingTableSettlesTheDecimalMark(t *testing.T) {
	e := reloaded(t, encoded(t, "a;b\n1,234;0,5\n2,5;1", Options{}).Encoding)
	check(t, []readCase{{"a;b\n1,234;5", Options{Encoding: e}, "a,b: [1.234 5]"}, {"a;b\n1.234;5", Options{Encoding: e}, "2:0 Decimal"}})
	if row := make([]float32, 2); e.Encode(row, []string{"1,234", "5"}) != nil || row[0] != 1.234 {
		t.Error(row)
	}
}

func TestAllProblemsAreReportedAtOnce(t *testing.T) {
	faulty := map[int]string{0: "oops,1,$1,1", 5: "1,two,$1,1", 7: "1,2", 3: "1,inf,$1,1", 9: "1,1,$1,ten", 2500: "4 kg,1,$1,1"}
	file := tableOf("a,b,price,y", 3000, func(i int) string {
		return cmp.Or(faulty[i], fmt.Sprintf("%d.5,%d,1 0%02d,%d.5", i, i%3, i%20, i))
	})
	_, err := Read(strings.NewReader(file), Options{Encode: true, Target: "y"})
	wantParts(t, fmt.Sprint(err), `line 2, column 1 ("a"): "oops"`, `line 7, column 2 ("b"): "two"`, "line 9: the table has 4 columns",
		`line 5, column 2 ("b"): the value is infinite`, `line 11, column 4 ("y"): "ten"`, `line 2502, column 1 ("a"): "4 kg"`, `("price"): "1 001"`)
}

func TestReadingStopsAfterManyFaults(t *testing.T) {
	_, err := Read(strings.NewReader("a,b\n"+strings.Repeat("1,2\n1,2\n1\n", 1000)), Options{Encode: true})
	if lines := strings.Split(fmt.Sprint(err), "\n"); len(lines) != maxProblems+1 || !strings.Contains(lines[maxProblems], "stopped") {
		t.Error(err)
	}
}

func TestMistypedCellsAreClippedAndHeavyTailsAreNot(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	file := tableOf("density,income,gain,y", 2000, func(i int) string {
		density, y := 0.99+float64(i%11)/1000, float64(i%50)+0.5
		switch i {
		case 100:
			density *= 1000
		case 200:
			density /= 1000
		case 300:
			y *= 1000
		}
		return fmt.Sprintf("%.6f,%.1f,%d,%v", density, math.Exp(8+1.5*rng.NormFloat64()), max(0, i%200-190)*max(1, i%200-198)*1000+i%200/199*90000, y)
	})
	table := encoded(t, file, Options{Target: "y"})
	wantParts(t, messages(table.Notes), `line 102, column 1 ("density"): 991 looks`, "line 202, column 1", `line 302, column 4 ("y"): 500 looks`)
	if len(table.Notes) != 3 || table.X.Row(100)[0] != 1 || table.X.Row(200)[0] != 0.99 || table.Y.Data[300] != 49.5 {
		t.Errorf("%v, %v and %v after\n%s", table.X.Row(100), table.X.Row(200), table.Y.Data[300], messages(table.Notes))
	}
	if kept := encoded(t, file, Options{Target: "y", Numeric: []string{"density", "y"}}); kept.X.Row(100)[0] != 991 || kept.Y.Data[300] != 500 {
		t.Error("Numeric does not keep the cells")
	}
	again, err := Read(strings.NewReader(file), Options{Encoding: reloaded(t, table.Encoding)})
	if err != nil || !slices.Equal(again.X.Data, table.X.Data) {
		t.Errorf("the encoding gives other rows than training had: %v", err)
	}
}

func TestEncodingFitsFilesAndRecords(t *testing.T) {
	e := reloaded(t, encoded(t, people, Options{Target: "y"}).Encoding)
	if got := fmt.Sprint(e.Columns(), e.Target()); got != "[sex age]y" {
		t.Error(got)
	}
	const names = "sex=m,sex=é,age,age=(missing): "
	model := Options{Encoding: e}
	check(t, []readCase{
		{"Age,Sex\n7,M\n,\nNA,x\n8,e\u0301\n,\n", model, names + "[1 0 7 0][1 0 30 1][0 0 30 1][0 1 8 0]"},
		{"9,1,Gus,é,7", model, names + "[0 1 7 0]"},
		{"9,Gus,é,7", model, names + "[0 1 7 0]"},
		{"é,", model, names + "[0 1 30 1]"},
		{"9,1,Gus,é,", model, "1:0 "},
		{"age,sex\nold,m", model, "2:1 Ignore"},
		{"age,sex\n,m\n7,m", Options{Encoding: e, SkipIncomplete: true}, names + "-[1 0 7 0]"},
	})
	table, _ := Read(strings.NewReader("age,sex\n,x\n,m\n1,y"), model)
	wantParts(t, messages(table.Notes), `filled: "age" (2)`, `not seen in training: "sex" (2)`)

	row := make([]float32, 4)
	for record, want := range map[string]string{
		"m|7.5": "[1 0 7.5 0]", " M |1,5e1": "[1 0 15 0]", "x|NA": "[0 0 30 1]", "|": "[1 0 30 1]", "e\u0301|1.234": "[0 1 1.234 0]",
		"9|1|Gus|é|7": "[0 1 7 0]", "9|Gus|é|7": "[0 1 7 0]", "m|old": "error", "m|inf": "error", "m|1,234": "error", "m": "error",
	} {
		cells := strings.Split(record, "|")
		if err := e.Encode(row, cells); err != nil {
			if want != "error" {
				t.Errorf("%q: %v", record, err)
			}
		} else if allocations := testing.AllocsPerRun(5, func() { e.Encode(row, cells) }); fmt.Sprint(row) != want || allocations > 0 {
			t.Errorf("%q gives %v with %v allocations, want %s", record, row, allocations, want)
		}
	}
	if e.Encode(row[:3], []string{"m", "1"}) == nil {
		t.Error("a row of the wrong length was filled")
	}
}

func TestEncodingKeepsTheTrainingOptions(t *testing.T) {
	e := reloaded(t, encoded(t, "a;code\n1.500;1\n-9;2\n2;1", Options{Decimal: ',', Missing: []string{"-9"}, Categorical: []string{"code"}}).Encoding)
	row := make([]float32, 3)
	for record, want := range map[[2]string]string{{"2.500", "2.0"}: "[2500 0 1]", {"-9", "01"}: "[1500 1 0]"} {
		if err := e.Encode(row, record[:]); err != nil || fmt.Sprint(row) != want {
			t.Errorf("%q gives %v, %v", record, row, err)
		}
	}
	check(t, []readCase{{"a,code\n2.500,1", Options{Encoding: e}, "2:0 Decimal"}, {"a,code\n-9,2", Options{Encoding: e}, "a,code=1,code=2: [1500 0 1]"}})
}

func TestRecordsAndLevelsAreNotMisread(t *testing.T) {
	table := encoded(t, "region,age\nEU,1.5\nNA,2\nEU,3", Options{})
	wantParts(t, messages(table.Notes), `read as missing among text: "region" (NA); Missing`)
	row := make([]float32, table.X.Cols)
	wantParts(t, fmt.Sprint(table.Encoding.Encode(row, []string{"EU", "40,5"})), `"age" needs a number`)
	var none *Encoding
	if wantParts(t, fmt.Sprint(none.Encode(row, none.Columns())), "no encoding"); none.Target() != "" || len(none.Metadata()) > 0 {
		t.Error("a nil Encoding is not empty")
	}
}

func TestDamagedEncodingsAreRefused(t *testing.T) {
	if e, err := EncodingFrom(map[string]string{"other": "x"}); e != nil || err != nil {
		t.Errorf("got %v, %v from metadata without an encoding", e, err)
	}
	for _, text := range []string{"", "{}", `{"Columns":[{"Position":3}],"TableWidth":2}`, `{"Columns":[{"Position":-1}],"TableWidth":2}`,
		`{"Columns":[{"Levels":[]}],"TableWidth":1}`, `{"Columns":[{}],"TableWidth":2,"TargetPosition":1}`, `{"Columns":[{}],"TableWidth":1,"Decimal":7}`} {
		if _, err := EncodingFrom(map[string]string{metadataKey: text}); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
