// Serve answers HTTP requests with a policy that was exported as ONNX:
//
//	go run ./examples/serve policy.onnx
//	curl -d '{"observation": [0.5, -1, 2]}' localhost:8080/act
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
	"os"
	"path/filepath"
	"time"

	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "the address to listen on")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: serve [-addr HOST:PORT] policy.onnx")
	}
	handler, err := load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *addr, Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	log.Printf("serving POST /act on %s", *addr)
	log.Fatal(server.ListenAndServe())
}

// load returns a handler for the policy at path. All requests share one model, with no lock.
func load(path string) (http.Handler, error) {
	policy, err := onnx.Load(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /act", func(w http.ResponseWriter, r *http.Request) {
		action, status, err := act(policy, r.Body)
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(map[string][]float32{"action": action}); err != nil {
			log.Print(err)
		}
	})
	return http.MaxBytesHandler(mux, 1024+64*int64(policy.Inputs())), nil // room for long numbers and indentation
}

// act returns the policy's action for a request, or an error and its HTTP status.
func act(policy *net.Model, body io.Reader) (action []float32, status int, err error) {
	text, err := io.ReadAll(body)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, http.StatusRequestEntityTooLarge, err
	} else if err != nil {
		return nil, http.StatusBadRequest, err
	}
	// JavaScript writes NaN as null, which would pass for 0 in a []float32.
	var request struct{ Observation []*float32 }
	if err := json.Unmarshal(text, &request); err != nil {
		return nil, http.StatusBadRequest, err
	}
	if request.Observation == nil {
		return nil, http.StatusBadRequest, errors.New(`the request has no "observation"`)
	}
	row := make([]float32, len(request.Observation))
	for i, v := range request.Observation {
		if v == nil {
			return nil, http.StatusBadRequest, fmt.Errorf("observation %d is null", i)
		}
		row[i] = *v
	}

	action = make([]float32, policy.Outputs())
	if err := policy.Predict(action, row); err != nil { // the row has the wrong length
		return nil, http.StatusBadRequest, err
	}
	// A huge observation can overflow inside the model.
	for i, v := range action {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, http.StatusUnprocessableEntity, fmt.Errorf("action %d is %v: the observation is out of range", i, v)
		}
	}
	return action, http.StatusOK, nil
}
