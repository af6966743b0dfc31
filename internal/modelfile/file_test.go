package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var awkwardNames = []string{"", `a"b\c`, "tab\tline\n\x00\x7f", "größe 💧 \u2028\ufeff\ufffd", `"checksum":"00000000"`}

func sample(values int) *File {
	f := New(Network)
	f.SetNames("features", awkwardNames)
	long := make([]float32, values)
	for i := range long {
		long[i] = float32(i)
	}
	Set(f, "long", long, values)
	Set(f, "bounds", []float32{float32(math.Inf(-1)), 1e-40}, 1, 2)
	Set(f, "bytes", []int8{-128, 127, 3}, 3)
	Set(f, "doubles", []float64{0.1}, 1)
	f.Metadata = map[string]string{"kind": "mine", awkwardNames[1]: awkwardNames[3]}
	return f
}

func encode(t *testing.T, f *File) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := f.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func withHeader(text string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text
}

func TestRoundTrip(t *testing.T) {
	for _, values := range []int{0, 1, chunk + 1, 65*chunk + 3} {
		want := sample(values)
		got, err := Read(iotest.HalfReader(bytes.NewReader(encode(t, want))), Network)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%d values: the file changed, or %v", values, err)
		}
		if names, err := got.Names("features"); !slices.Equal(names, awkwardNames) {
			t.Errorf("names %q, %v", names, err)
		}
	}
}

func TestHeaderIsJSON(t *testing.T) {
	data := encode(t, sample(3))
	var h struct {
		Metadata map[string]string `json:"__metadata__"`
	}
	var names []string
	err := errors.Join(
		json.Unmarshal(data[8:][:binary.LittleEndian.Uint64(data)], &h),
		json.Unmarshal([]byte(h.Metadata["features"]), &names))
	if err != nil || !slices.Equal(names, awkwardNames) {
		t.Errorf("names %q, %v", names, err)
	}
}

func TestEveryJSONEscape(t *testing.T) {
	f := New(Network)
	f.Text["names"] = `["\ud83d\ude00\u00e9", "\"\\\/\b\f\n\r\t"]`
	if names, err := f.Names("names"); !slices.Equal(names, []string{"😀é", "\"\\/\b\f\n\r\t"}) {
		t.Errorf("names %q, %v", names, err)
	}
	for _, f.Text["names"] = range []string{`["\x41"]`, `["\u12"]`, `["\`, `["open]`} {
		if names, err := f.Names("names"); err == nil {
			t.Errorf("%s gives %q", f.Text["names"], names)
		}
	}
}

func TestNamesMustBeUTF8(t *testing.T) {
	f := New(KMeans)
	f.SetNames("features", []string{"gr\xf6\xdfe"})
	if err := f.Write(io.Discard); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	data := encode(t, sample(3))
	for i := range data {
		if _, err := Read(bytes.NewReader(data[:i]), Network); err == nil {
			t.Errorf("read the first %d bytes", i)
		}
		for bit := range 8 {
			damaged := bytes.Clone(data)
			damaged[i] ^= 1 << bit
			if _, err := Read(bytes.NewReader(damaged), Network); err == nil {
				t.Errorf("missed bit %d of byte %d", bit, i)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	good := string(encode(t, sample(3)))
	const ours = `{"__metadata__":{"simdml":"1","kind":"network"},`
	for _, c := range []struct{ file, want string }{
		{"", "empty"},
		{"a,b,c\n1,2,3\n", "not a model file"},
		{"\x08\x09\x12\x07pytorch", "onnx.Load"},
		{"PK\x03\x04\x00\x00\x08\x08\x00\x00", "export the model to ONNX"},
		{"version https://", "Git LFS"},
		{string(encode(t, New(KMeans))), "cluster.Load"},
		{withHeader(`{"w":{"dtype":"F16","shape":[1],"data_offsets":[0,2]}}`), "not written by simdml"},
		{strings.Replace(good, `"simdml":"2"`, `"simdml":"3"`, 1), "upgrade"},
		{good + "\n", "past the end"},
		{good[:len(good)-1], "cut short"},
		{good[:len(good)-1] + "x", "checksum"},
		{"\x00\x00\x00\x05\x00\x00\x00\x00{", "cut short"},
		{withHeader(ours + `"w":{"dtype":"F32","shape":[500000000],"data_offsets":[0,2000000000]}}`), "cut short"},
		{withHeader(ours + `"w":{"dtype":"F32","shape":[65536,65536,65536,65536],"data_offsets":[0,0]}}`), "damaged"},
		{withHeader(ours + `"w":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}}`), "damaged"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(strings.NewReader(c.file), Network)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.file, err, c.want)
		}
		if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
			t.Errorf("%.40q: allocated %d bytes", c.file, n)
		}
	}
}

func TestIdentify(t *testing.T) {
	for want, data := range map[Kind][]byte{
		Network: encode(t, New(Network)), KMeans: encode(t, New(KMeans)), ONNX: []byte("\x08\x03\x3a\x05graph"),
	} {
		if got, err := Identify(bytes.NewReader(data)); got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}

func writes(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path, full := filepath.Join(dir, "model"), errors.New("disk full")
	if err := Save(path, writes("old", nil)); err != nil {
		t.Fatal(err)
	}
	if err := Save(path, writes("half", full)); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	left, _ := os.ReadDir(dir)
	if text, err := os.ReadFile(path); string(text) != "old" || len(left) != 1 {
		t.Errorf("got %q, %v among %v", text, err, left)
	}
	missing := filepath.Join(dir, "no", "model")
	if err := Save(missing, writes("", nil)); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
		t.Errorf("got %v", err)
	}
	if err := Save(dir, writes("", nil)); err == nil {
		t.Error("saved over a folder")
	}
}

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	if err := os.Symlink("target", link); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and permissions")
	}
	if err := errors.Join(Save(link, writes("old", nil)), os.Chmod(target, 0o660), Save(link, writes("new", nil))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(target)
	if info, err := os.Stat(target); err != nil || string(text) != "new" || info.Mode().Perm() != 0o660 {
		t.Errorf("got %q, %v, %v", text, info, err)
	}
}
