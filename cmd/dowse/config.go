package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/BurntSushi/toml"
	"github.com/docker/go-units"

	"dowse/embedding"
	"dowse/engine"
	"dowse/sql/sqlerr"
)

// config is the server's options, which both flags and the file can give.
type config struct {
	Data           string `toml:"data"`
	Listen         string `toml:"listen"`
	Memory         size   `toml:"memory"`
	HTTP           string `toml:"http"`
	MaxConnections int    `toml:"max_connections"`
	TLSCert        string `toml:"tls_cert"`
	TLSKey         string `toml:"tls_key"`
	// Settings are the defaults of what SET changes.
	Settings map[string]any `toml:"settings"`
	// Models are those that embed can call.
	Models map[string]embedding.Config `toml:"models"`
}

func (c *config) declare(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.Data, "data", "", "The data `folder` (./dowse-data).")
	f.StringVar(&c.Listen, "listen", "", "The `host:port` at which to accept clients (127.0.0.1:5433). Beyond loopback they must use TLS.")
	f.Func("memory", "The memory budget, a `size` such as 2GB (half of the machine's or container's).", into(&c.Memory))
	f.StringVar(&c.HTTP, "http", "", "The `host:port` for the console, /health and /metrics (none). Beyond loopback it is HTTPS.")
	f.IntVar(&c.MaxConnections, "max-connections", 0, "The most clients at once (1000).")
	f.StringVar(&c.TLSCert, "tls-cert", "", "A `file` with a PEM certificate (one is generated when listening beyond loopback).")
	f.StringVar(&c.TLSKey, "tls-key", "", "A `file` with the certificate's PEM key.")
}

// complete fills in what the flags left out from the file, if any, and then
// from the defaults.
func (c *config) complete(path string) error {
	var file config
	if path != "" {
		meta, err := toml.DecodeFile(path, &file)
		if err != nil {
			return fmt.Errorf("configuration file %s: %w", path, err)
		}
		if unknown := meta.Undecoded(); len(unknown) > 0 {
			return fmt.Errorf("configuration file %s: unknown key %q", path, unknown[0])
		}
	}
	c.Data = cmp.Or(c.Data, file.Data, "./dowse-data")
	c.Listen = cmp.Or(c.Listen, file.Listen, "127.0.0.1:5433")
	c.Memory = cmp.Or(c.Memory, file.Memory)
	c.HTTP = cmp.Or(c.HTTP, file.HTTP)
	c.MaxConnections = cmp.Or(c.MaxConnections, file.MaxConnections)
	c.TLSCert, c.TLSKey = cmp.Or(c.TLSCert, file.TLSCert), cmp.Or(c.TLSKey, file.TLSKey)
	c.Settings, c.Models = file.Settings, file.Models
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	return nil
}

// openFolder opens a database with no server, with the models and the settings of a file, if any.
func openFolder(dir string, memory size, configPath string) (*engine.DB, error) {
	var c config
	if err := c.complete(configPath); err != nil {
		return nil, err
	}
	db, err := engine.Open(engine.Options{Dir: dir, Memory: int64(memory), Settings: c.settings(), Models: c.Models})
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok && failure.Code == sqlerr.ObjectInUse {
		return nil, failure.WithHint("If that is dowse serve, stop it first. Or go through it: use psql, or leave --data out of import, eval and recall.")
	}
	return db, err
}

// settings returns the settings as text, which is how SET takes them.
func (c *config) settings() map[string]string {
	texts := map[string]string{}
	for name, value := range c.Settings {
		texts[name] = fmt.Sprint(value)
	}
	return texts
}

// size is a number of bytes, written with binary units.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := units.RAMInBytes(string(text))
	*s = size(bytes)
	return err
}
