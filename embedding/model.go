// Package embedding turns texts into vectors by calling a service with OpenAI's
// /embeddings interface, as Ollama, vLLM, llama.cpp and Text Embeddings
// Inference also have.
//
// A call is bounded in time and memory whatever the service does, every vector
// that it returns has been checked, and no error holds the key.
//
// Start with Model.Embed here. retry.go decides when to ask again, and
// protocol.go is one exchange.
package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/errgroup"

	"dowse/sql/sqlerr"
)

const (
	// MaxTextBytes is far above what any model reads.
	MaxTextBytes = 1 << 20
	// maxBatchBytes keeps a request under Text Embeddings Inference's 2 MB.
	maxBatchBytes = 1 << 20
	// parallelRequests is how many one call has in flight.
	parallelRequests = 4
	idleConnections  = 64
)

// Model is a configured model. It is safe for concurrent use.
type Model struct {
	name     string
	config   Config
	endpoint string
	key      string
	client   *http.Client
	breaker  *gobreaker.CircuitBreaker[[][]float32]
	// shortens is set once the service is known to need telling the dimensions.
	shortens atomic.Bool
}

// Models are the models that a database knows, in the order of their names.
type Models []*Model

// Open checks the models' options and reads their keys. It calls no service.
func Open(configs map[string]Config) (Models, error) {
	var models Models
	for name, config := range configs {
		model, err := open(name, config)
		if err != nil {
			return nil, fmt.Errorf("model %q: %w", name, err)
		}
		models = append(models, model)
	}
	slices.SortFunc(models, func(a, b *Model) int { return cmp.Compare(a.name, b.name) })
	return models, nil
}

func open(name string, config Config) (m *Model, err error) {
	if name == "" || len(name) > maxNameBytes {
		return nil, fmt.Errorf("a name must have 1 to %d bytes", maxNameBytes)
	}
	m = &Model{name: name, breaker: newBreaker(name, breakerRest)}
	if m.endpoint, err = config.endpoint(); err != nil {
		return nil, err
	}
	if m.config, err = config.withDefaults(); err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = idleConnections
	// A redirect could take the key and the texts anywhere.
	m.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	m.key, err = config.key()
	return m, err
}

// Named finds a model.
func (models Models) Named(name string) (*Model, error) {
	if i := slices.IndexFunc(models, func(m *Model) bool { return m.name == name }); i >= 0 {
		return models[i], nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "model %q does not exist", name).
		WithHint("Models are the [models.NAME] tables of the configuration file. embedding_models() lists them.")
}

// Close drops the idle connections.
func (models Models) Close() {
	for _, m := range models {
		m.client.CloseIdleConnections()
	}
}

// Name returns the name that SQL knows the model by.
func (m *Model) Name() string { return m.name }

// ServedName returns the name that the service knows it by.
func (m *Model) ServedName() string { return m.config.Model }

// Dimensions returns the length of its vectors.
func (m *Model) Dimensions() int { return m.config.Dimensions }

// Use says what vectors are for.
type Use struct {
	// Document chooses the prefix for stored texts, and not that for queries.
	Document bool
	// Optional says that the caller can do without, and will not wait long.
	Optional bool
}

// call is one Embed.
type call struct {
	*Model
	Use
	// batchSize falls when the service turns out to take only smaller batches.
	batchSize atomic.Int64

	once    sync.Once
	refusal error // the first of a text in an optional call
}

// Embed returns the texts' vectors, in order. No text may be empty. With an
// error, the vectors that it could not get are nil.
func (m *Model) Embed(ctx context.Context, texts []string, use Use) ([][]float32, error) {
	c, vectors := &call{Model: m, Use: use}, make([][]float32, len(texts))
	c.batchSize.Store(int64(m.config.BatchSize))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	if m.breaker.State() != gobreaker.StateClosed && c.heedsBreaker() {
		// Only one request is let through, and the refusal of another would cancel it.
		group.SetLimit(1)
	}
	for from := 0; from < len(texts) && running.Err() == nil; {
		to := from + c.batchLength(texts[from:])
		batch, out := texts[from:to], vectors[from:to]
		group.Go(func() error {
			return sqlerr.Guard(func() error { return c.embedOrSplit(running, batch, out) })
		})
		from = to
	}
	err := cmp.Or(group.Wait(), c.refusal)
	if ctx.Err() != nil {
		return vectors, context.Cause(ctx)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return vectors, m.report(f)
	}
	return vectors, err
}

// batchLength returns how many of the first texts go in one request.
func (c *call) batchLength(texts []string) int {
	texts = texts[:min(len(texts), int(c.batchSize.Load()))]
	for n, bytes := 0, 0; n < len(texts); n++ {
		if bytes += len(texts[n]); bytes > maxBatchBytes {
			return max(n, 1)
		}
	}
	return len(texts)
}

// embedOrSplit halves a batch that is refused, since services do not say in any
// common way whether the batch was too large or one of its texts.
func (c *call) embedOrSplit(ctx context.Context, texts []string, out [][]float32) error {
	vectors, err := c.embed(ctx, texts)
	copy(out, vectors)
	switch {
	case !is(err, refused):
		return err
	case len(texts) == 1 && c.Optional:
		c.once.Do(func() { c.refusal = err })
		return nil
	case len(texts) == 1:
		return err
	}
	half := (len(texts) + 1) / 2
	if err := c.embedOrSplit(ctx, texts[:half], out[:half]); err != nil {
		return err
	}
	err = c.embedOrSplit(ctx, texts[half:], out[half:])
	if !slices.ContainsFunc(out, func(v []float32) bool { return v == nil }) {
		c.batchSize.Store(min(c.batchSize.Load(), int64(half)))
	}
	return err
}
