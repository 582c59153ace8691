package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/sql/sqlerr"
)

// maxRequestBytes has room for some hundreds of real query vectors.
const maxRequestBytes = 8 << 20

// failure is an error as the page shows it.
type failure struct {
	status  int
	Message string `json:"message"`
	Code    string `json:"code,omitempty"` // the SQLSTATE
	Detail  string `json:"detail,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &failure{http.StatusBadRequest, e.Message, e.Code, e.Detail, e.Hint}
	}
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return &failure{http.StatusBadRequest, e.Message, string(e.Code), e.Detail, e.Hint}
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &failure{status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request is larger than %d kB", e.Limit>>10)}
	}
	return &failure{status: http.StatusBadRequest, Message: err.Error()}
}

// handler answers a request whose JSON body it may read with decode.
type handler func(w http.ResponseWriter, r *http.Request) (reply any, err error)

// endpoint bounds a handler's time and input, and sends its reply or its failure as JSON.
func endpoint(timeout time.Duration, handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		// The server's own deadline may be shorter than the work that is allowed here.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout + requestTimeout))
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		reply, err := handle(w, r)
		if ctx.Err() != nil && !errors.Is(err, errBusy) {
			err = &failure{status: http.StatusGatewayTimeout, Message: fmt.Sprintf("the request was cancelled after %v", timeout)}
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			f := failureOf(err)
			w.WriteHeader(f.status)
			reply = f
		}
		_ = json.NewEncoder(w).Encode(reply) // fails if the browser has left
	})
}

func decode[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	return body, err
}
