// Package embeddingtest is a model service on the loopback address, for tests. It
// keeps the strictest rules of the real ones, and fails in the ways it is told to.
package embeddingtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"dowse/embedding"
)

// The service's limits.
const (
	MaxBatch     = 32
	MaxTextBytes = 2000
)

// Vector is the model: a text's length, and how often it has a and b.
func Vector(text string) []float32 {
	return []float32{float32(len(text)), float32(strings.Count(text, "a")), float32(strings.Count(text, "b"))}
}

// Request is what the service was asked.
type Request struct {
	*http.Request `json:"-"`
	Model         string
	Input         []string
	Dimensions    int
}

// Handler answers a request.
type Handler func(http.ResponseWriter, Request)

// Server is the service. Close stops it.
type Server struct {
	*httptest.Server

	mu      sync.Mutex // guards the fields below
	handler Handler
	batches [][]string
}

// New starts a server that answers by Serve.
func New() *Server {
	s := &Server{handler: Serve}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		request := Request{Request: r}
		body, _ := io.ReadAll(r.Body) // to its end, or the server would not see the client leave
		if err := json.Unmarshal(body, &request); err != nil {
			Fail(http.StatusBadRequest, err.Error())(w, request)
			return
		}
		s.mu.Lock()
		handler := s.handler
		s.batches = append(s.batches, request.Input)
		s.mu.Unlock()
		handler(w, request)
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// Start is New for the length of a test.
func Start(t interface{ Cleanup(func()) }) *Server {
	s := New()
	t.Cleanup(s.Close)
	return s
}

// Config describes the server's model.
func (s *Server) Config() embedding.Config {
	return embedding.Config{URL: s.URL + "/v1", Model: "letters", Dimensions: 3}
}

// Answer changes how the server answers.
func (s *Server) Answer(handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Batches returns the texts of each request since it was last called.
func (s *Server) Batches() [][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	batches := s.batches
	s.batches = nil
	return batches
}

// Serve answers as a healthy service does. It lists the vectors last to first,
// since only their indexes are promised.
func Serve(w http.ResponseWriter, r Request) {
	switch {
	case len(r.Input) == 0 || slices.Contains(r.Input, ""):
		Fail(http.StatusBadRequest, "input cannot be empty")(w, r)
	case r.Dimensions != 0:
		Fail(http.StatusBadRequest, "this model has no other dimensions")(w, r)
	case len(r.Input) > MaxBatch:
		Reply(http.StatusRequestEntityTooLarge, `{"message": "too many inputs", "code": 413, "type": "Validation"}`)(w, r)
	case slices.ContainsFunc(r.Input, func(text string) bool { return len(text) > MaxTextBytes }):
		Fail(http.StatusBadRequest, "an input is longer than the model's context")(w, r)
	default:
		var data []any
		for i, text := range slices.Backward(r.Input) {
			data = append(data, map[string]any{"object": "embedding", "index": i, "embedding": Vector(text)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"object": "list", "model": r.Model, "data": data})
	}
}

// Reply always sends one body, with headers given as names and values.
func Reply(status int, body string, headers ...string) Handler {
	return func(w http.ResponseWriter, _ Request) {
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// Fail always sends an error in OpenAI's shape.
func Fail(status int, message string, headers ...string) Handler {
	return Reply(status, fmt.Sprintf(`{"error": {"message": %q, "type": "error", "param": null, "code": null}}`, message), headers...)
}

// Hang answers nothing until the client gives up.
func Hang(_ http.ResponseWriter, r Request) { <-r.Context().Done() }

// Then uses first for so many requests, and Serve after them.
func Then(times int, first Handler) Handler {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r Request) {
		handler := Serve
		mu.Lock()
		if times--; times >= 0 {
			handler = first
		}
		mu.Unlock()
		handler(w, r)
	}
}
