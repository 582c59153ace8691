package embedding_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dowse/embedding"
	service "dowse/embedding/embeddingtest"
	"dowse/sql/sqlerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	query    = embedding.Use{}
	document = embedding.Use{Document: true}
	optional = embedding.Use{Optional: true}
	one      = []string{"abba"}
)

func start(t *testing.T, change func(*embedding.Config)) (*service.Server, *embedding.Model) {
	server := service.Start(t)
	config := server.Config()
	if config.TryTimeout = time.Minute; change != nil {
		change(&config)
	}
	models, err := embedding.Open(map[string]embedding.Config{"m": config})
	require.NoError(t, err)
	t.Cleanup(models.Close)
	return server, models[0]
}

func texts(n int) (texts []string) {
	for i := range n {
		texts = append(texts, strings.Repeat("a", i+1))
	}
	return texts
}

func requireEmbeds(t *testing.T, model *embedding.Model, texts []string, use embedding.Use) {
	t.Helper()
	vectors, err := model.Embed(t.Context(), texts, use)
	require.NoError(t, err)
	for i, text := range texts {
		require.Equal(t, service.Vector(text), vectors[i])
	}
}

func failureOf(t *testing.T, model *embedding.Model, texts []string, use embedding.Use) *sqlerr.Error {
	t.Helper()
	_, err := model.Embed(t.Context(), texts, use)
	require.True(t, sqlerr.Is(err, sqlerr.ExternalRoutineException), "%v", err)
	return sqlerr.From(err)
}

func TestVectorsComeInTheTextsOrder(t *testing.T) {
	server, model := start(t, nil)
	requireEmbeds(t, model, texts(100), document)
	require.Len(t, server.Batches(), 4)
}

func TestABatchThatIsTooLargeIsSplit(t *testing.T) {
	for _, status := range []int{400, 413, 422} {
		server, model := start(t, nil)
		server.Answer(func(w http.ResponseWriter, r service.Request) {
			if len(r.Input) > 8 {
				service.Fail(status, "too many tokens")(w, r)
			} else {
				service.Serve(w, r)
			}
		})
		requireEmbeds(t, model, texts(1024), document)
		require.Less(t, len(server.Batches()), 1024/8+30, "later batches start small")
	}
}

func TestLongTextsGoInSmallerBatches(t *testing.T) {
	server, model := start(t, nil)
	server.Answer(service.Reply(200, `{"data": [{"embedding": [1, 2, 3]}]}`))
	_, err := model.Embed(t.Context(), slices.Repeat([]string{strings.Repeat("a", 600_000)}, 3), document)
	require.NoError(t, err)
	require.Len(t, server.Batches(), 3)

	_, err = model.Embed(t.Context(), []string{strings.Repeat("a", embedding.MaxTextBytes+1)}, document)
	require.True(t, sqlerr.Is(err, sqlerr.ProgramLimitExceeded))
	require.Empty(t, server.Batches())
}

func TestARefusedTextCostsAnOptionalCallOnlyItself(t *testing.T) {
	_, model := start(t, nil)
	batch := texts(40)
	batch[5] = strings.Repeat("a", service.MaxTextBytes+1)
	require.Contains(t, failureOf(t, model, batch, document).Detail, "longer than the model's context")
	vectors, err := model.Embed(t.Context(), batch, optional)
	require.Error(t, err)
	for i, vector := range vectors {
		require.Equal(t, i == 5, vector == nil)
	}
}

func TestNonsenseIsRefusedAndNotRetried(t *testing.T) {
	const good = `{"index": 0, "embedding": [1, 2, 3]}`
	server, model := start(t, nil)
	second := func(item string) string { return `{"data": [` + good + `, ` + item + `]}` }
	for reply, want := range map[string]string{
		``: "not a list", `<html>`: "not a list", `{"data": [`: "not a list", `{"data": 1}`: "not a list",
		`null`: "0 vectors for 2", `{"data": [` + good + `]}`: "1 vectors for 2",
		second(good): "indexes",
		second(`{"index": 2, "embedding": [1, 2, 3]}`):     "indexes",
		second(`{"index": -1, "embedding": [1, 2, 3]}`):    "indexes",
		second(`{"index": 1}`):                             "0 dimensions",
		second(`{"index": 1, "embedding": [1, 2]}`):        "2 dimensions, and is configured with 3",
		second(`{"index": 1, "embedding": [1, null, 3]}`):  "finite",
		second(`{"index": 1, "embedding": [1, NaN, 3]}`):   "finite",
		second(`{"index": 1, "embedding": [1, "NaN", 3]}`): "finite",
		second(`{"index": 1, "embedding": [1, 1e39, 3]}`):  "finite",
		second(`{"index": 1, "embedding": [0, 0, 0]}`):     "length 0",
		strings.Repeat(" ", 1<<20):                         "more than",
	} {
		server.Answer(service.Reply(200, reply))
		require.Contains(t, failureOf(t, model, texts(2), document).Message, want)
		require.Len(t, server.Batches(), 1)
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	server, model := start(t, nil)
	for status, requests := range map[int]int{400: 1, 401: 1, 403: 1, 404: 1, 408: 5, 413: 1, 422: 1, 424: 5, 429: 5, 500: 5, 501: 1, 502: 5, 503: 5} {
		server.Answer(service.Fail(status, "no", "Retry-After", "0"))
		require.Contains(t, failureOf(t, model, one, document).Message, fmt.Sprint(status))
		require.Len(t, server.Batches(), requests, status)
	}
	for _, lasting := range []service.Handler{
		service.Reply(429, `{"error": {"message": "pay", "code": "insufficient_quota"}}`),
		service.Fail(500, "input (600 tokens) is too large to process"),
		service.Fail(429, "later", "Retry-After", "3600"),
	} {
		server.Answer(lasting)
		_ = failureOf(t, model, one, document)
		require.Len(t, server.Batches(), 1)
	}
	server.Answer(service.Then(1, func(http.ResponseWriter, service.Request) { panic(http.ErrAbortHandler) }))
	requireEmbeds(t, model, one, query)
}

func TestEachServicesMessageIsShown(t *testing.T) {
	server, model := start(t, nil)
	for _, reply := range []string{
		`{"error": {"code": 400, "message": "bad\ninput", "type": "invalid_request_error"}}`,
		`{"object": "error", "message": "bad input", "type": "BadRequestError", "code": 400}`,
		`{"error": "bad\u0000input", "error_type": "Tokenizer"}`,
	} {
		server.Answer(service.Reply(400, reply))
		require.Equal(t, "bad input", failureOf(t, model, one, query).Detail)
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for _, form := range []string{"seconds", "date", "milliseconds"} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			server, model := start(t, nil)
			until := time.Now().Add(time.Second)
			header := []string{"Retry-After", "1"}
			switch form {
			case "date":
				until = until.Add(time.Second / 2).Truncate(time.Second)
				header[1] = until.UTC().Format(http.TimeFormat)
			case "milliseconds":
				header = []string{"Retry-After-Ms", "1000"}
			}
			server.Answer(service.Then(1, service.Fail(429, "slow down", header...)))
			requireEmbeds(t, model, one, document)
			require.False(t, time.Now().Before(until))
		})
	}
}

func TestAnOptionalCallDoesNotWaitPastItsTime(t *testing.T) {
	server, model := start(t, func(c *embedding.Config) { c.TryTimeout = 30 * time.Second })
	server.Answer(service.Fail(429, "slow down", "Retry-After", "50"))
	require.Contains(t, failureOf(t, model, one, optional).Hint, "50s")

	server, model = start(t, func(c *embedding.Config) { c.TryTimeout = 20 * time.Millisecond })
	server.Answer(service.Hang)
	require.Contains(t, failureOf(t, model, one, optional).Message, "within 20ms")
}

func TestAStalledReplyTimesOut(t *testing.T) {
	server, model := start(t, func(c *embedding.Config) { c.Timeout = 50 * time.Millisecond })
	server.Answer(func(w http.ResponseWriter, r service.Request) {
		_ = http.NewResponseController(w).Flush()
		service.Hang(w, r)
	})
	require.Contains(t, failureOf(t, model, one, document).Message, "within 50ms")
	require.LessOrEqual(t, len(server.Batches()), 2)
}

func TestTheBreakerSparesSearchesAndRecovers(t *testing.T) {
	server, model := start(t, nil)
	trip := func(rest time.Duration) {
		model.SetRest(rest)
		server.Answer(service.Reply(200, "nonsense"))
		for range 3 {
			require.NotContains(t, failureOf(t, model, one, optional).Message, "not asked")
		}
		server.Answer(service.Serve)
		server.Batches()
	}
	trip(time.Hour)
	require.Contains(t, failureOf(t, model, one, optional).Message, "not asked")
	require.Contains(t, failureOf(t, model, one, query).Message, "not asked")
	require.Empty(t, server.Batches())
	requireEmbeds(t, model, one, document)

	for _, n := range []int{1, 200} {
		trip(time.Millisecond)
		time.Sleep(2 * time.Millisecond)
		requireEmbeds(t, model, texts(n), optional)
		requireEmbeds(t, model, texts(200), optional)
	}
}

func TestUsersCannotOpenTheBreaker(t *testing.T) {
	server, model := start(t, nil)
	for range 4 {
		server.Answer(service.Serve)
		_ = failureOf(t, model, []string{strings.Repeat("a", service.MaxTextBytes+1)}, query)

		ctx, cancel := context.WithCancel(t.Context())
		server.Answer(func(w http.ResponseWriter, r service.Request) { cancel(); service.Hang(w, r) })
		_, err := model.Embed(ctx, one, optional)
		require.ErrorIs(t, err, context.Canceled)
	}
	server.Answer(service.Serve)
	requireEmbeds(t, model, one, query)
}

func TestDimensionsAreSentOnlyToShorten(t *testing.T) {
	server, model := start(t, func(c *embedding.Config) { c.Dimensions = 2 })
	require.Contains(t, failureOf(t, model, one, document).Message, "3 dimensions, and is configured with 2")
	server.Answer(func(w http.ResponseWriter, r service.Request) {
		if r.Dimensions == 2 {
			service.Reply(200, `{"data": [{"index": 0, "embedding": [1, 2]}]}`)(w, r)
		} else {
			service.Serve(w, r)
		}
	})
	server.Batches()
	for _, requests := range []int{2, 1} {
		vectors, err := model.Embed(t.Context(), one, document)
		require.NoError(t, err)
		require.Equal(t, [][]float32{{1, 2}}, vectors)
		require.Len(t, server.Batches(), requests)
	}
}

func TestTheKeyGoesOnlyToTheService(t *testing.T) {
	const key = "sk-Zq81x.Vw93/kLm47"
	t.Setenv("DOWSE_TEST_KEY", key+"\n")
	server, model := start(t, func(c *embedding.Config) { c.APIKeyEnv, c.MaxAttempts = "DOWSE_TEST_KEY", 1 })
	for _, status := range []int{200, 400, 401, 429, 500} {
		server.Answer(func(w http.ResponseWriter, r service.Request) {
			sent := r.Header.Get("Authorization")
			if sent != "Bearer "+key {
				service.Serve(w, r)
				return
			}
			service.Fail(status, fmt.Sprintf("bad '%s' (%s***) %s", sent, key[:8], base64.StdEncoding.EncodeToString([]byte(sent))))(w, r)
		})
		require.Contains(t, []string{"", "bad 'Bearer [hidden] [hidden] [hidden]"}, failureOf(t, model, one, document).Detail)
	}

	elsewhere := service.Start(t)
	server.Answer(service.Reply(307, "", "Location", elsewhere.URL+"/v1/embeddings"))
	require.Contains(t, failureOf(t, model, one, document).Hint, "not followed")
	require.Empty(t, elsewhere.Batches())
}

func TestBadOptionsAreNamed(t *testing.T) {
	base := service.Start(t).Config()
	for want, change := range map[string]func(*embedding.Config){
		"http://":       func(c *embedding.Config) { c.URL = strings.TrimPrefix(c.URL, "http://") },
		"password":      func(c *embedding.Config) { c.URL = strings.Replace(c.URL, "//", "//me:secret@", 1) },
		"/embeddings":   func(c *embedding.Config) { c.URL += "/embeddings" },
		"model must":    func(c *embedding.Config) { c.Model = "" },
		"dimensions":    func(c *embedding.Config) { c.Dimensions = 0 },
		"unit":          func(c *embedding.Config) { c.Timeout = 5 },
		"batch_size":    func(c *embedding.Config) { c.BatchSize = 5000 },
		"max_attempts":  func(c *embedding.Config) { c.MaxAttempts = -1 },
		"names is not ": func(c *embedding.Config) { c.APIKeyEnv = "secret" },
	} {
		config := base
		change(&config)
		_, err := embedding.Open(map[string]embedding.Config{"m": config})
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "secret")
	}
}
