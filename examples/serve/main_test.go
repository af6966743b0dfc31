package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func TestServe(t *testing.T) {
	policy, err := net.Sequential(3,
		net.DenseFrom(mat.View(3, 2, []float32{2, 0, 0, 2, 1, 1}), nil, net.ReLU),
		net.DenseFrom(mat.View(2, 2, []float32{1, 1, 1, -1}), []float32{0.5, 0}, net.Linear))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "policy.onnx")
	if _, err := load(path); err == nil {
		t.Error("a missing file loaded")
	}
	if err := onnx.SaveFile(path, policy); err != nil {
		t.Fatal(err)
	}
	handler, err := load(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		method, body string
		status       int
		reply        string
	}{
		{"POST", `{"observation": [1, 2, 3]}`, http.StatusOK, `{"action":[12.5,-2]}`},
		{"POST", `{"observation": [1, 2]}`, http.StatusBadRequest, "3"},
		{"POST", `{"obs": [1, 2, 3]}`, http.StatusBadRequest, `no "observation"`},
		{"POST", `{"observation": [1, null, 3]}`, http.StatusBadRequest, "observation 1 is null"},
		{"POST", `{"observation": [1, 2, 1e39]}`, http.StatusBadRequest, "1e39"},
		{"POST", `{"observation": [1, 2, 3]`, http.StatusBadRequest, "JSON"},
		{"POST", `{"observation": [3e38, 0, 0]}`, http.StatusUnprocessableEntity, "action 0 is +Inf"},
		{"POST", strings.Repeat(" ", 2000), http.StatusRequestEntityTooLarge, "too large"},
		{"GET", "", http.StatusMethodNotAllowed, ""},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(c.method, "/act", strings.NewReader(c.body)))
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.reply) {
			t.Errorf("%s %.40s: got %d %s, want %d %s", c.method, c.body, w.Code, w.Body, c.status, c.reply)
		}
	}
}

func TestClassify(t *testing.T) {
	table, err := dataset.Read(strings.NewReader("sex,age,lived\nf,1,yes\nm,2,no\nf,3,yes"), dataset.Options{Target: "lived", Encode: true})
	if err != nil {
		t.Fatal(err)
	}
	model, err := net.Sequential(3, net.DenseFrom(mat.View(3, 1, []float32{-2, 200, 1}), nil, net.Sigmoid))
	if err != nil || model.SetNames(table.Features, table.Classes) != nil {
		t.Fatal("the model cannot be built:", err)
	}
	model.SetMetadata(table.Encoding.Metadata())
	path := filepath.Join(t.TempDir(), "m.model")
	if err := model.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	handler, err := load(path)
	if err != nil {
		t.Fatal(err)
	}
	for body, reply := range map[string]string{
		`{"sex": "f", "age": ""}`:    `{"no":0.5,"yes":0.5}`,
		`{"sex": "m", "age": "1"}`:   `{"no":0,"yes":1}`,
		`{"sex": "f", "age": 2}`:     `{"no":0.5,"yes":0.5}`,
		`{"sex": "f", "age": "old"}`: `"age" needs a number`,
		`{"sex": "f", "aeg": "1"}`:   `no "age"`,
	} {
		w := httptest.NewRecorder()
		if handler.ServeHTTP(w, httptest.NewRequest("POST", "/classify", strings.NewReader(body))); !strings.Contains(w.Body.String(), reply) {
			t.Errorf("%s: got %s, want %s", body, w.Body, reply)
		}
	}
}
