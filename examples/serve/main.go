// Serve answers HTTP requests from one model file. A policy takes numbers:
//
//	go run ./examples/serve policy.onnx
//	curl -d '{"observation": [0.5, -1, 2]}' localhost:8080/act
//
// A classifier from "simdml train" also takes a record of its table, as text:
//
//	go run ./examples/serve titanic.model
//	curl -d '{"Pclass": "3", "Sex": "male", "Age": "", ...}' localhost:8080/classify
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"path/filepath"
	"time"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "the address to listen on")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: serve [-addr HOST:PORT] MODEL")
	}
	handler, err := load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *addr, Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	log.Printf("serving on %s", *addr)
	log.Fatal(server.ListenAndServe())
}

// load returns a handler for the model at path. All requests share one model, with no lock.
func load(path string) (http.Handler, error) {
	var model *net.Model
	var err error
	if filepath.Ext(path) == ".onnx" {
		model, err = onnx.LoadFile(path)
	} else {
		model, err = net.LoadFile(path)
	}
	if err != nil {
		return nil, err
	}
	encoding, err := dataset.EncodingFrom(model.Metadata())
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /act", answer(func(request []byte) (map[string][]float32, error) { return act(model, request) }))
	mux.Handle("POST /classify", answer(func(request []byte) (map[string]float32, error) { return classify(model, encoding, request) }))
	return http.MaxBytesHandler(mux, 1024+256*int64(model.Inputs())), nil // room for long values and indentation
}

// errOverflow is for a huge value, which can overflow inside the model.
var errOverflow = errors.New("the input is out of range")

// answer returns a handler that sends the result of reply as JSON.
func answer[T any](reply func(request []byte) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result T
		request, err := io.ReadAll(r.Body)
		if err == nil {
			result, err = reply(request)
		}
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		} else if errors.Is(err, errOverflow) {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			w.Header().Set("Content-Type", "application/json")
			if err := json.NewEncoder(w).Encode(result); err != nil {
				log.Print(err)
			}
		}
	}
}

// act returns the policy's action for a request.
func act(policy *net.Model, text []byte) (map[string][]float32, error) {
	// JavaScript writes NaN as null, which would pass for 0 in a []float32.
	var request struct{ Observation []*float32 }
	if err := json.Unmarshal(text, &request); err != nil {
		return nil, err
	}
	if request.Observation == nil {
		return nil, errors.New(`the request has no "observation"`)
	}
	row := make([]float32, len(request.Observation))
	for i, v := range request.Observation {
		if v == nil {
			return nil, fmt.Errorf("observation %d is null", i)
		}
		row[i] = *v
	}

	action := make([]float32, policy.Outputs())
	if err := policy.Predict(action, row); err != nil { // the row has the wrong length
		return nil, err
	}
	for i, v := range action {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, fmt.Errorf("action %d is %v: %w", i, v, errOverflow)
		}
	}
	return map[string][]float32{"action": action}, nil
}

// classify returns the probability of each class for a record. An empty cell or null is a missing value.
func classify(model *net.Model, encoding *dataset.Encoding, text []byte) (map[string]float32, error) {
	if encoding == nil || model.Classes() == nil {
		return nil, errors.New("the model was not saved with an encoding and classes; see SetMetadata and SetNames")
	}
	var cells map[string]json.RawMessage
	if err := json.Unmarshal(text, &cells); err != nil {
		return nil, err
	}
	var record []string
	for _, column := range encoding.Columns() {
		value, ok := cells[column]
		if !ok { // a misspelled name must not pass for a missing value
			return nil, fmt.Errorf("the request has no %q", column)
		}
		var cell string
		if json.Unmarshal(value, &cell) != nil { // a number or a boolean is taken as it is written
			cell = string(value)
		}
		record = append(record, cell)
	}

	classes := model.Classes()
	row, probabilities := make([]float32, model.Inputs()), make([]float32, len(classes))
	if err := encoding.Encode(row, record); err != nil {
		return nil, err
	}
	if err := model.Probabilities(probabilities, row); err != nil {
		return nil, err
	}
	byClass := map[string]float32{}
	for i, p := range probabilities {
		if math.IsNaN(float64(p)) {
			return nil, errOverflow
		}
		byClass[classes[i]] = p
	}
	return byClass, nil
}
