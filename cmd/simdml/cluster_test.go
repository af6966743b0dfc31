package main

import (
	"strings"
	"testing"
)

func TestClusterAndPredictAgree(t *testing.T) {
	inFolder(t, map[string]string{"data": "name,height\nx,1\ny,3\nz,\nw,100\n"})
	r := must(t, "cluster data -k 2 --ignore name --skip-incomplete -o k", "")
	if r.out != "cluster\n0\n0\n\"\"\n1\n" && r.out != "cluster\n1\n1\n\"\"\n0\n" {
		t.Errorf("the labels are %q", r.out)
	}
	wantText(t, strings.Join(strings.Fields(r.log), " "), "skipped 1 incomplete row", "cluster rows height", " 2 2 ", " 1 100 ", "inertia 2")
	if got := must(t, "predict k data --skip-incomplete", "").out; got != r.out {
		t.Errorf("predict gives %q, and cluster %q", got, r.out)
	}
}

func TestClusterStandardizes(t *testing.T) {
	r := must(t, "cluster - -k 1 --standardize", "1,1000\n3,5000\n")
	wantText(t, strings.Join(strings.Fields(r.log), " "), "0 2 2 3000 inertia 4 in standard units")
}

func TestClusterByCosine(t *testing.T) {
	inFolder(t, nil)
	labels := strings.Fields(must(t, "cluster - -k 2 --cosine -o k", "1,0\n0,1\n90,1\n1,70\n").out)
	if labels[1] != labels[3] || labels[2] != labels[4] || labels[1] == labels[2] {
		t.Errorf("the labels are %q", labels)
	}
	wantText(t, must(t, "info k", "").out, "by cosine")
	for _, line := range []string{"cluster - -k 1 --cosine", "predict k -"} {
		wantText(t, try(t.Context(), line, "1,2\nNA,1\n0,0\n").log, "row 3 of the data", "zero")
	}
}

func TestClusterComparesARange(t *testing.T) {
	inFolder(t, nil)
	r := must(t, "cluster - -k 1..5 --ignore kind -o k", blobs(60, "a", "b", "c"))
	lines := strings.Fields(r.out)
	if len(lines) != 6 || lines[0] != "k,inertia,silhouette" || !strings.HasSuffix(lines[1], ",") || !strings.Contains(lines[3], ",0.98") {
		t.Error(r.out)
	}
	wantText(t, r.log, "k=3 has the best")
	wantText(t, must(t, "info k", "").out, "3 centroids")
}
