package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"dowse/wire"
)

// The files of a generated certificate, in the data folder.
const (
	certificateFile = "server.crt"
	keyFile         = "server.key"
)

// certificate returns the configured certificate or, beyond loopback, the data
// folder's own. On loopback it may be nil.
func (c *config) certificate(address net.Addr) (*tls.Certificate, error) {
	certPath, keyPath := c.TLSCert, c.TLSKey
	if certPath == "" {
		if wire.IsLoopback(address) {
			return nil, nil
		}
		certPath, keyPath = filepath.Join(c.Data, certificateFile), filepath.Join(c.Data, keyFile)
		if !exists(certPath) {
			if err := generateCertificate(certPath, keyPath, c.Listen); err != nil {
				return nil, err
			}
		}
	}
	certificate, err := tls.LoadX509KeyPair(certPath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate: %w", err)
	}
	return &certificate, nil
}

func generateCertificate(certPath, keyPath, listen string) error {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	if name, err := os.Hostname(); err == nil {
		hosts = append(hosts, name)
	}
	if host, _, err := net.SplitHostPort(listen); err == nil && host != "" {
		hosts = append(hosts, host)
	}
	certificate, key, err := wire.NewCertificate(hosts...)
	if err != nil {
		return err
	}
	if err := writePrivate(keyPath, key); err != nil {
		return err
	}
	slog.Info("generated a self-signed TLS certificate", "file", certPath)
	return writePrivate(certPath, certificate)
}
