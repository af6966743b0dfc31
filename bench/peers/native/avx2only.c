// Preloaded into a peer, this makes the CPU look like one with nothing past AVX2.
// Linux can make the CPUID instruction fault, and the handler answers it with the
// later sets left out. The peers that get it ask only as they start, so the timings do not see it.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static void allow_cpuid(int allowed) {
	if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed)) abort();
}

static void answer_cpuid(int number, siginfo_t *info, void *context) {
	greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
	if (info->si_code != SI_KERNEL || memcmp((void *)r[REG_RIP], "\x0f\xa2", 2)) { // a real fault, not CPUID
		signal(SIGSEGV, SIG_DFL);
		return;
	}
	unsigned leaf = r[REG_RAX], subleaf = r[REG_RCX], a, b, c, d;
	allow_cpuid(1);
	__cpuid_count(leaf, subleaf, a, b, c, d);
	allow_cpuid(0);
	if (leaf == 7 && subleaf == 0) {
		b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
		c &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_GFNI | bit_AVX512VNNI | bit_AVX512BITALG | bit_AVX512VPOPCNTDQ);
		d &= ~(bit_AVX512VP2INTERSECT | bit_AVX512FP16 | bit_AMX_BF16 | bit_AMX_TILE | bit_AMX_INT8);
	} else if (leaf == 7 && subleaf == 1) { // AVX-VNNI, bfloat16 and later sets
		a = d = 0;
	}
	r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d;
	r[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
	sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO}, NULL);
	allow_cpuid(0);
}
