package embedding

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"
)

// Config describes a model. URL, Model and Dimensions are required.
type Config struct {
	// URL is the base that /embeddings is added to, such as http://localhost:11434/v1.
	URL string `toml:"url"`
	// Model is the service's name for it.
	Model      string `toml:"model"`
	Dimensions int    `toml:"dimensions"`
	// APIKeyEnv names the environment variable that holds the key, if one is needed.
	APIKeyEnv string `toml:"api_key_env"`
	// Timeout bounds one request. The default is 30 seconds.
	Timeout time.Duration `toml:"timeout"`
	// TryTimeout bounds a batch that the caller can do without, retries included.
	// The default is Timeout if that is set, and otherwise 3 seconds.
	TryTimeout time.Duration `toml:"try_timeout"`
	// MaxAttempts is how many times a request may be sent. The default is 5.
	MaxAttempts int `toml:"max_attempts"`
	// BatchSize is the most texts in a request. The default is 32.
	BatchSize      int    `toml:"batch_size"`
	QueryPrefix    string `toml:"query_prefix"`
	DocumentPrefix string `toml:"document_prefix"`
}

const (
	defaultTimeout     = 30 * time.Second
	defaultTryTimeout  = 3 * time.Second
	defaultMaxAttempts = 5
	// defaultBatchSize is the most that Text Embeddings Inference takes by default.
	// So many of OpenAI's longest texts also stay within its 300,000 tokens a request.
	defaultBatchSize = 32
	maxBatchSize     = 2048 // OpenAI's
	maxDimensions    = 16000
	maxNameBytes     = 63 // a dump writes the name as an identifier
)

// withDefaults checks the options and fills in those that were left out.
func (c Config) withDefaults() (Config, error) {
	tooShort := func(d time.Duration) bool { return d != 0 && d < time.Millisecond }
	switch {
	case c.Model == "":
		return c, errors.New("model must be the name that the service knows it by")
	case c.Dimensions < 1 || c.Dimensions > maxDimensions:
		return c, fmt.Errorf("dimensions must be between 1 and %d", maxDimensions)
	case tooShort(c.Timeout) || tooShort(c.TryTimeout):
		return c, errors.New(`a timeout must be at least a millisecond, and have a unit, as in "10s"`)
	case c.MaxAttempts < 0:
		return c, errors.New("max_attempts must be positive")
	case c.BatchSize < 0 || c.BatchSize > maxBatchSize:
		return c, fmt.Errorf("batch_size must be between 1 and %d", maxBatchSize)
	}
	c.TryTimeout, c.Timeout = cmp.Or(c.TryTimeout, c.Timeout, defaultTryTimeout), cmp.Or(c.Timeout, defaultTimeout)
	c.MaxAttempts, c.BatchSize = cmp.Or(c.MaxAttempts, defaultMaxAttempts), cmp.Or(c.BatchSize, defaultBatchSize)
	return c, nil
}

// endpoint returns where to post. Its errors do not repeat the URL, which may hold a secret.
func (c Config) endpoint() (string, error) {
	base, err := url.Parse(c.URL)
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "":
		return "", errors.New("url must start with http:// or https:// and name a host")
	case base.User != nil:
		return "", errors.New("url must not hold a password: use api_key_env")
	case strings.HasSuffix(strings.TrimSuffix(base.Path, "/"), "/embeddings"):
		return "", errors.New("url must be the base without /embeddings, which usually ends in /v1")
	}
	return base.JoinPath("embeddings").String(), nil
}

// key reads the key. Its errors do not repeat APIKeyEnv, in case that is the key itself.
func (c Config) key() (string, error) {
	if c.APIKeyEnv == "" {
		return "", nil
	}
	key := strings.TrimSpace(os.Getenv(c.APIKeyEnv))
	switch {
	case key == "":
		return "", errors.New("the environment variable that api_key_env names is not set")
	case strings.ContainsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return "", errors.New("the key has a space or a control character in it")
	}
	return key, nil
}
