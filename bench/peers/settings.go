package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/cpuid/v2"
	"github.com/simdml/simdml/mat"
)

// peerSettings holds every peer to one thread and, where it can be, to simdml's
// instruction set. An empty value unsets a variable.
func peerSettings(isa string) map[string]string {
	settings := map[string]string{
		"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1",
		"OPENBLAS_CORETYPE": "", "OPENBLAS_L2_SIZE": "",
		"XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
	}
	if isa == "avx2" {
		settings["XLA_FLAGS"] += " --xla_cpu_max_isa=AVX2"
		for _, s := range []string{
			"OPENBLAS_CORETYPE=Haswell", "ONEDNN_MAX_CPU_ISA=AVX2", "MKL_ENABLE_INSTRUCTIONS=AVX2", "LIBXSMM_TARGET=hsw",
			"ATEN_CPU_CAPABILITY=avx2", "FAISS_OPT_LEVEL=avx2", "SIMD_DISABLE=avx512", "GOMLX_GO_SIMD_AVX512=false",
		} {
			key, value, _ := strings.Cut(s, "=")
			settings[key] = value
		}
	}
	return settings
}

// applySettings puts peerSettings in the environment. Go peers read theirs
// before main, so if any has changed the program starts again.
func applySettings() error {
	changed := false
	for key, value := range peerSettings(mat.ISA()) {
		if os.Getenv(key) != value {
			changed = true
			os.Setenv(key, value)
		}
		if value == "" {
			os.Unsetenv(key)
		}
	}
	if !changed {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}

// These programs have no setting that caps them at AVX2, so native/avx2only.c
// hides the later sets from them. That makes CPUID slow, which would be unfair
// to a library that asks on every call.
var uncappable = []string{"onnxruntime", "tensorflow", "jax"}

func mustHideAVX512() bool { return mat.ISA() == "avx2" && cpuid.CPU.Supports(cpuid.AVX512F) }

var canHideAVX512 = sync.OnceValue(func() bool {
	features, _ := os.ReadFile("/proc/cpuinfo")
	return bytes.Contains(features, []byte(" cpuid_fault"))
})

// hideAVX512 returns the library to preload.
var hideAVX512 = sync.OnceValues(func() (string, error) {
	library := filepath.Join(scratch, "avx2only.so")
	return library, compile(library, "avx2only.c", "", "-shared", "-fPIC", "-Wl,-z,initfirst")
})
