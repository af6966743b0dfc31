package mat

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// int8Encodings pairs uses of int8_neon.h's encodings with Go's disassembly. Go does not know SDOT, so
// for that the text is the word that llvm-mc assembles from "sdot v5.4s, v30.16b, v17.4b[lane]".
var int8Encodings = [][2]string{
	{"SDOT_LANE(17, 1, 30, 5)", "4fb1e3c5"},
	{"SDOT_LANE(17, 2, 30, 5)", "4f91ebc5"},
	{"SMULL_8H(17, 30, 5)", "VSMULL V17.B8, V30.B8, V5.H8"},
	{"SMULL2_8H(17, 30, 5)", "VSMULL2 V17.B16, V30.B16, V5.H8"},
	{"SMLAL2_8H(17, 30, 5)", "VSMLAL2 V17.B16, V30.B16, V5.H8"},
	{"SADALP_4S(30, 5)", "VSADALP V30.H8, V5.S4"},
	{"DUP_8H(2, 30, 5)", "VDUP V30.H[2], V5.H8"},
	{"DUP_8H(5, 30, 5)", "VDUP V30.H[5], V5.H8"},
}

func TestInt8EncodingsDisassemble(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the assembler")
	}
	text := "#include \"int8_neon.h\"\nTEXT ·uses(SB), NOSPLIT|NOFRAME, $0\n"
	for _, e := range int8Encodings {
		text += e[0] + "\n"
	}
	header, err := os.ReadFile("int8_neon.h")
	if err != nil {
		t.Fatal(err)
	}
	for _, macro := range regexp.MustCompile(`#define (\w+\().*ENCODE`).FindAllStringSubmatch(string(header), -1) {
		if !strings.Contains(text, macro[1]) {
			t.Errorf("%s) has no case", macro[1])
		}
	}
	goCommand := func(args ...string) string {
		command := exec.Command("go", args...)
		command.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	source, object := filepath.Join(t.TempDir(), "uses.s"), filepath.Join(t.TempDir(), "uses.o")
	if err := os.WriteFile(source, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	goCommand("tool", "asm", "-p", "uses", "-I", ".", "-I", filepath.Join(goCommand("env", "GOROOT"), "pkg", "include"), "-o", object, source)
	lines := strings.Split(goCommand("tool", "objdump", object), "\n")[1:]
	for i, e := range int8Encodings {
		if got := strings.Join(strings.Fields(lines[i]), " "); !strings.Contains(got, " "+e[1]) {
			t.Errorf("%s is %q, not %q", e[0], got, e[1])
		}
	}
}
