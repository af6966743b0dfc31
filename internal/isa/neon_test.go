package isa

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// encodings pairs uses of the macros that compute an instruction with Go's own
// disassembly of it. Registers are chosen to set high and low bits of each field.
var encodings = [][2]string{
	{"FADDP_4S(17, 30, 5)", "VFADDP V17.S4, V30.S4, V5.S4"},
	{"FADD_4S(17, 30, 5)", "FADD V17.S4, V30.S4, V5.S4"},
	{"LDR_Q_INDEXED(17, 30, 5)", "FMOVQ (R30)(R17), F5"},
	{"FSUB_4S(17, 30, 5)", "FSUB V17.S4, V30.S4, V5.S4"},
	{"FMUL_4S(17, 30, 5)", "FMUL V17.S4, V30.S4, V5.S4"},
	{"FDIV_4S(17, 30, 5)", "FDIV V17.S4, V30.S4, V5.S4"},
	{"FMAX_4S(17, 30, 5)", "FMAX V17.S4, V30.S4, V5.S4"},
	{"FMIN_4S(17, 30, 5)", "FMIN V17.S4, V30.S4, V5.S4"},
	{"FCMGT_4S(17, 30, 5)", "VFCMGT V17.S4, V30.S4, V5.S4"},
	{"FCMEQ_4S(17, 30, 5)", "VFCMEQ V17.S4, V30.S4, V5.S4"},
	{"BIF_16B(17, 30, 5)", "VBIF V17.B16, V30.B16, V5.B16"},
	{"FRINTN_4S(30, 5)", "FRINTN V30.S4, V5.S4"},
	{"MUL_4S(17, 30, 5)", "VMUL V17.S4, V30.S4, V5.S4"},
	{"BIC_16B(17, 30, 5)", "VBIC V17.B16, V30.B16, V5.B16"},
	{"FMLA_4S(17, 30, 5)", "VFMLA V17.S4, V30.S4, V5.S4"},
	{"FMLS_4S(17, 30, 5)", "VFMLS V17.S4, V30.S4, V5.S4"},
	{"ADD_4S(17, 30, 5)", "VADD V17.S4, V30.S4, V5.S4"},
	{"SUB_4S(17, 30, 5)", "VSUB V17.S4, V30.S4, V5.S4"},
	{"SMIN_4S(17, 30, 5)", "VSMIN V17.S4, V30.S4, V5.S4"},
	{"SMAX_4S(17, 30, 5)", "VSMAX V17.S4, V30.S4, V5.S4"},
	{"FADD_2D(17, 30, 5)", "FADD V17.D2, V30.D2, V5.D2"},
	{"FSUB_2D(17, 30, 5)", "FSUB V17.D2, V30.D2, V5.D2"},
	{"FMUL_2D(17, 30, 5)", "FMUL V17.D2, V30.D2, V5.D2"},
	{"FCVTL_2D(30, 5)", "VFCVTL V30.S2, V5.D2"},
	{"ORR_BYTE_4S(0xa7, 5)", "VORR $167, V5.S4"},
	{"BIC_BYTE_4S(0xa7, 5)", "VBIC $167, V5.S4"},
	{"AND_16B(17, 30, 5)", "VAND V17.B16, V30.B16, V5.B16"},
	{"ORR_16B(17, 30, 5)", "VORR V17.B16, V30.B16, V5.B16"},
	{"EOR_16B(17, 30, 5)", "VEOR V17.B16, V30.B16, V5.B16"},
	{"BIT_16B(17, 30, 5)", "VBIT V17.B16, V30.B16, V5.B16"},
	{"SHL_4S(23, 30, 5)", "VSHL $23, V30.S4, V5.S4"},
	{"USHR_4S(23, 30, 5)", "VUSHR $23, V30.S4, V5.S4"},
	{"DUP_LANE(1, 30, 5)", "VDUP V30.S[1], V5.S4"},
	{"DUP_LANE(2, 30, 5)", "VDUP V30.S[2], V5.S4"},
	{"INS_FROM_R16(1, 5)", "VMOV R16, V5.S[1]"},
	{"INS_FROM_R16(2, 5)", "VMOV R16, V5.S[2]"},
	{"UMOV_TO_R16(1, 30)", "VMOV V30.S[1], R16"},
	{"UMOV_TO_R16(2, 30)", "VMOV V30.S[2], R16"},
	{"LDR_Q_INDEXED(17, 30, 5)", "FMOVQ (R30)(R17), F5"},
	{"MOVI_ZERO(5)", "VMOVI $0, V5.D2"},
	{"FSQRT_4S(30, 5)", "FSQRT V30.S4, V5.S4"},
	{"SCVTF_4S(30, 5)", "SCVTF V30.S4, V5.S4"},
	{"FCMEQ_ZERO_4S(30, 5)", "VFCMEQ $0, V30.S4, V5.S4"},
	{"XTN_4H(30, 5)", "VXTN V30.S4, V5.H4"},
	{"FMLA_LANE(17, 1, 30, 5)", "VFMLA V17.S[1], V30.S4, V5.S4"},
	{"FMLA_LANE(17, 2, 30, 5)", "VFMLA V17.S[2], V30.S4, V5.S4"},
}

func TestEveryEncodingHasACase(t *testing.T) {
	header, err := headers.ReadFile("neon.h")
	if err != nil {
		t.Fatal(err)
	}
	macros := regexp.MustCompile(`#define (\w+\()(?:.|\\\n)*\b(?:ENCODE|WORD)\b`).FindAllStringSubmatch(string(header), -1)
	if len(macros) < 2 {
		t.Fatal("neon.h has no encodings")
	}
	for _, macro := range macros {
		if macro[1] != "ENCODE(" && !slices.ContainsFunc(encodings, func(e [2]string) bool { return strings.HasPrefix(e[0], macro[1]) }) {
			t.Errorf("%s) has no case", macro[1])
		}
	}
}

func TestEncodingsDisassemble(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the assembler")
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
	text := "#include \"neon.h\"\nTEXT ·uses(SB), NOSPLIT|NOFRAME, $0\n"
	for _, e := range encodings {
		text += e[0] + "\n"
	}
	source, object := filepath.Join(t.TempDir(), "uses.s"), filepath.Join(t.TempDir(), "uses.o")
	if err := os.WriteFile(source, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	goCommand("tool", "asm", "-p", "uses", "-I", ".", "-I", filepath.Join(goCommand("env", "GOROOT"), "pkg", "include"), "-o", object, source)
	// Under a heading, each line holds a place in the source, an address, a word and its text.
	lines := strings.Split(goCommand("tool", "objdump", object), "\n")[1:]
	if len(lines) < len(encodings) {
		t.Fatalf("%d macros give %d instructions", len(encodings), len(lines))
	}
	for i, e := range encodings {
		if got := strings.Join(strings.Fields(lines[i])[3:], " "); got != e[1] {
			t.Errorf("%s is %q, not %q", e[0], got, e[1])
		}
	}
}
