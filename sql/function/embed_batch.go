package function

import (
	"context"
	"errors"
	"slices"
	"strings"

	"dowse/embedding"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Embeddings is one execution's calls of models. It gathers texts into batches
// and remembers their vectors, so that a query text is sent once however often
// the plan needs it. The zero value is ready.
type Embeddings struct {
	// Offline makes every vector NULL, for a plan that is only being described.
	Offline bool

	unsent, sent []*embedBatch
	// recent becomes older when it has grown to rememberedBytes.
	recent, older map[embedKey]ticket
	recentBytes   int
	warned        []string
}

const rememberedBytes = 8 << 20

// embedKind is what texts must share to be in one batch.
type embedKind struct {
	model string
	use   embedding.Use
}

type embedKey struct {
	embedKind
	text string
}

type embedBatch struct {
	embedKind
	service *embedding.Model
	texts   []string

	cancel  context.CancelFunc
	done    chan struct{} // closed when the fields below are set
	vectors [][]float32
	err     error
}

// ticket is a text's place in a batch. The zero value stands for NULL.
type ticket struct {
	batch *embedBatch
	place int
}

// Expect adds a call that will be evaluated soon to those that Send starts. A
// wrong one is left for its evaluation to report.
func (e *Embeddings) Expect(ctx *Context, f *Func, args []types.Value) {
	if !slices.ContainsFunc(args, func(arg types.Value) bool { return arg.Null }) {
		_, _ = e.ask(ctx, f, args)
	}
}

func (e *Embeddings) ask(ctx *Context, f *Func, args []types.Value) (ticket, error) {
	purpose, text := args[EmbedPurpose].Str, args[EmbedText].Str
	if purpose != AutoPurpose && purpose != QueryPurpose && purpose != DocumentPurpose {
		return ticket{}, errParameter("purpose cannot be %q", purpose).WithHint("Use one of auto, query, document.")
	}
	key := embedKey{embedKind{args[EmbedModel].Str, embedding.Use{Document: purpose == DocumentPurpose, Optional: f == TryEmbed}}, text}
	if t, ok := e.recent[key]; ok {
		return t, nil
	}
	t, ok := e.older[key]
	if !ok {
		batch, err := e.batchFor(ctx, f, key.embedKind)
		// A blank text means nothing, and services refuse it.
		if err != nil || e.Offline || strings.TrimSpace(text) == "" {
			return ticket{}, err
		}
		t, batch.texts = ticket{batch, len(batch.texts)}, append(batch.texts, text)
	}
	if e.recent == nil {
		e.recent = map[embedKey]ticket{}
	}
	e.recent[key], e.recentBytes = t, e.recentBytes+len(text)+4*t.batch.service.Dimensions()
	return t, nil
}

func (e *Embeddings) batchFor(ctx *Context, f *Func, kind embedKind) (*embedBatch, error) {
	if i := slices.IndexFunc(e.unsent, func(b *embedBatch) bool { return b.embedKind == kind }); i >= 0 {
		return e.unsent[i], nil
	}
	service, err := ctx.Session.Model(kind.model, f)
	if err != nil {
		return nil, err
	}
	e.unsent = append(e.unsent, &embedBatch{embedKind: kind, service: service, done: make(chan struct{})})
	return e.unsent[len(e.unsent)-1], nil
}

// Send starts the calls that have been gathered, and does not wait for them.
func (e *Embeddings) Send(ctx *Context) {
	e.sent = slices.DeleteFunc(e.sent, (*embedBatch).finished)
	for _, b := range e.unsent {
		if len(b.texts) == 0 {
			continue
		}
		running, cancel := context.WithCancel(ctx.Ctx)
		b.cancel, e.sent = cancel, append(e.sent, b)
		go func() {
			defer close(b.done)
			defer cancel()
			b.err = sqlerr.Guard(func() (err error) {
				b.vectors, err = b.service.Embed(running, b.texts, b.use)
				return err
			})
		}()
		if e.recentBytes > rememberedBytes {
			e.older, e.recent, e.recentBytes = e.recent, nil, 0
		}
	}
	e.unsent = nil
}

func (b *embedBatch) finished() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// await returns a vector that was sent for. In place of one that try_embed could
// not get it returns NULL, and warns of each cause once.
func (e *Embeddings) await(ctx *Context, t ticket) (types.Value, error) {
	b := t.batch
	if b == nil {
		return types.Null, nil
	}
	<-b.done
	if vector := b.vectors[t.place]; vector != nil {
		return types.Value{Str: types.FromFloats32(vector)}, nil
	}
	cause, ok := errors.AsType[*sqlerr.Error](b.err)
	if !ok || !b.use.Optional || ctx.Ctx.Err() != nil {
		return types.Null, b.err
	}
	if !slices.Contains(e.warned, cause.Message) {
		e.warned = append(e.warned, cause.Message)
		warning := *cause
		warning.Code, warning.Message = sqlerr.GenericWarning, "try_embed returns NULL: "+cause.Message
		ctx.Session.Notify(sqlerr.Warning, &warning)
	}
	return types.Null, nil
}

// Close abandons the calls that are still running, and forgets the others.
func (e *Embeddings) Close() {
	for _, b := range e.sent {
		b.cancel()
		<-b.done
	}
	*e = Embeddings{}
}
