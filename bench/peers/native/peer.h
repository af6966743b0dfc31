// The main program of a peer written in C. process.go describes the protocol.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A peer defines these three, and points answer at what run leaves behind.
static const char *version(void);
static void load(const char *model_file);
static void run(long calls);
static float *answer;
static size_t answer_length;

static char workload[4096];

static void fail(const char *message) {
	printf("error ");
	for (; *message; message++) putchar(*message == '\n' ? ' ' : *message);
	printf("\n");
	exit(1);
}

// param returns what follows a key such as "/batch=" in the workload's name.
static inline const char *param(const char *key) {
	const char *at = strstr(workload, key);
	return at ? at + strlen(key) : "";
}

// floats returns n zeros, which start at the workload's offset past a cache line.
static inline float *floats(size_t n) {
	size_t offset = atoi(param("/offset=")), bytes = ((offset + n) * sizeof(float) / 64 + 1) * 64;
	float *p = aligned_alloc(64, bytes);
	if (!p) fail("out of memory");
	return (float *)memset(p, 0, bytes) + offset;
}

typedef struct { int32_t rows, cols; float *data; } matrix;

static inline matrix input(const char *file) {
	matrix m;
	FILE *f = fopen(file, "rb");
	if (!f || fread(&m, sizeof(int32_t), 2, f) != 2) fail("cannot read an input");
	size_t n = (size_t)m.rows * m.cols;
	m.data = floats(n);
	if (fread(m.data, sizeof(float), n, f) != n) fail("an input is cut short");
	fclose(f);
	return m;
}

// product is a Mul workload: answer = a·b, m×n, summed over k.
typedef struct { matrix a, b; int m, n, k, trans_a, trans_b; } product;

static inline product load_product(void) {
	const char *trans = param("/trans=");
	product p = {input("0"), input("1"), atoi(param("/m=")), atoi(param("/n=")), atoi(param("/k=")),
		trans[0] == 'a', trans[0] == 'b' || !strncmp(trans, "ab", 2)};
	answer = floats(answer_length = (size_t)p.m * p.n);
	return p;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(void) {
	char line[4096];
	long calls;
	int end;
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts(version());
	while (fgets(line, sizeof line, stdin)) {
		line[strcspn(line, "\n")] = 0;
		if (sscanf(line, "%*s run %ld", &calls) == 1) {
			double start = now();
			run(calls);
			printf("%.9f\n", now() - start);
			continue;
		}
		if (sscanf(line, "%*s load %s %n", workload, &end) == 1) {
			load(line + end);
		} else {
			FILE *f = fopen("answer", "wb");
			if (!f || fwrite(answer, sizeof(float), answer_length, f) != answer_length || fclose(f)) fail("cannot write the answer");
		}
		puts("ok");
	}
}
