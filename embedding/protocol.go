package embedding

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxErrorBytes = 64 << 10
	// A reply may be indented, and have the longest vectors in use before they are shortened.
	bytesPerNumber      = 48
	fullModelDimensions = 4096
	// No model's vector has a length outside these. Within them it has a direction,
	// in half precision too.
	minLength, maxLength = 1e-4, 6e4
)

type requestBody struct {
	Model      string   `json:"model"`
	Input      []string `json:"input"`
	Dimensions int      `json:"dimensions,omitempty"`
}

// exchange sends one request. Its error is a *failure, or why ctx ended.
func (m *Model) exchange(ctx context.Context, input []string, shorten bool) ([][]float32, error) {
	ctx, cancel := withTimeout(ctx, m.config.Timeout)
	defer cancel()
	body := requestBody{Model: m.config.Model, Input: input}
	if shorten {
		body.Dimensions = m.config.Dimensions
	}
	limit := maxErrorBytes + len(input)*max(m.config.Dimensions, fullModelDimensions)*bytesPerNumber
	response, reply, err := m.post(ctx, body, limit+1)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return nil, &failure{kind: passing, problem: "cannot be reached", said: err.Error()}
	case response.StatusCode != http.StatusOK:
		return nil, statusFailure(response, reply[:min(len(reply), maxErrorBytes)])
	case len(reply) > limit:
		return nil, fail(lasting, "sent a reply of more than %d bytes", limit)
	}
	return decodeVectors(reply, len(input), m.config.Dimensions)
}

// post returns the response with at most limit bytes of its body.
func (m *Model) post(ctx context.Context, body requestBody, limit int) (*http.Response, []byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.endpoint, &encoded)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if m.key != "" {
		request.Header.Set("Authorization", "Bearer "+m.key)
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)))
	return response, reply, err
}

// number refuses null, which is how some services write NaN and which would pass for 0.
type number float32

func (n *number) UnmarshalJSON(text []byte) error {
	parsed, err := strconv.ParseFloat(string(text), 32)
	*n = number(parsed)
	return err
}

// decodeVectors puts a reply's vectors in the order of their indexes.
func decodeVectors(reply []byte, count, dimensions int) ([][]float32, error) {
	var decoded struct {
		Data []struct {
			Index     *int
			Embedding []number
		}
	}
	if json.Unmarshal(reply, &decoded) != nil {
		return nil, fail(lasting, "sent a reply that is not a list of vectors of finite numbers")
	}
	if len(decoded.Data) != count {
		f := fail(lasting, "returned %d vectors for %d texts", len(decoded.Data), count)
		f.said = errorMessage(reply)
		return nil, f
	}
	vectors := make([][]float32, count)
	for place, item := range decoded.Data {
		if item.Index != nil {
			place = *item.Index
		}
		if place < 0 || place >= count || vectors[place] != nil {
			return nil, fail(lasting, "returned vectors whose indexes do not match the texts")
		}
		if len(item.Embedding) != dimensions {
			f := fail(lasting, "returned %d dimensions, and is configured with %d", len(item.Embedding), dimensions)
			f.dimensions = len(item.Embedding)
			return nil, f
		}
		vector, squares := make([]float32, dimensions), 0.0
		for i, x := range item.Embedding {
			vector[i], squares = float32(x), squares+float64(x)*float64(x)
		}
		if length := math.Sqrt(squares); length < minLength || length > maxLength {
			return nil, fail(lasting, "returned a vector of length %.3g", length)
		}
		vectors[place] = vector
	}
	return vectors, nil
}

func statusFailure(response *http.Response, reply []byte) *failure {
	status := response.StatusCode
	f := fail(lasting, "answered with HTTP status %s", strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	f.said = errorMessage(reply)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// These messages quote the key, or its ends.
		f.said, f.hint = "", "Check the key in the variable that the model's api_key_env names."
	case status/100 == 3:
		f.hint = "Redirects are not followed. Give the final address as the model's url."
	case status == http.StatusNotFound:
		f.hint = "Check the model's name, and its url, which usually ends in /v1."
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity,
		strings.Contains(f.said, "too large to process"): // llama.cpp's 500 for a long text
		f.kind = refused
	case bytes.Contains(reply, []byte("insufficient_quota")): // OpenAI's 429 that waiting does not mend
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests,
		status == http.StatusFailedDependency, // Text Embeddings Inference's failed inference
		status >= 500 && status != http.StatusNotImplemented:
		if f.kind, f.wait = passing, retryAfter(response.Header); f.wait != nil {
			f.hint = fmt.Sprintf("The service asks for a wait of %v.", f.wait.Round(time.Millisecond))
		}
	}
	return f
}

// errorMessage finds the message in {"error": {"message": ...}} (OpenAI, Ollama and
// llama.cpp), {"message": ...} (vLLM and Text Embeddings Inference) or {"error": ...}.
func errorMessage(reply []byte) string {
	var body struct{ Error, Message any }
	_ = json.Unmarshal(reply, &body) // a proxy's page says no more than its status
	if inner, ok := body.Error.(map[string]any); ok {
		body.Error = inner["message"]
	}
	inError, _ := body.Error.(string)
	atTop, _ := body.Message.(string)
	message := cmp.Or(inError, atTop)
	return message[:min(len(message), maxErrorBytes)]
}

// retryAfter reads the wait in seconds or as a date, or in OpenAI's milliseconds.
func retryAfter(header http.Header) *time.Duration {
	const longest = 365 * 24 * 3600 // seconds that a Duration can hold
	seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if milliseconds, failed := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); failed == nil {
		seconds, err = milliseconds/1000, nil
	} else if date, failed := http.ParseTime(header.Get("Retry-After")); failed == nil {
		seconds, err = max(0, time.Until(date).Seconds()), nil
	}
	if err != nil || seconds < 0 || math.IsNaN(seconds) {
		return nil
	}
	return new(time.Duration(min(seconds, longest) * float64(time.Second)))
}
