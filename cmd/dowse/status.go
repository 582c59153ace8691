package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"dowse/engine"
)

// statusMux answers /health and /metrics.
func statusMux(db *engine.DB) *http.ServeMux {
	gauge := func(name, help string, read func(engine.Stats) int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "dowse", Name: name, Help: help},
			func() float64 { return float64(read(db.Stats())) })
	}
	counter := func(name, help string, read func(engine.Stats) int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "dowse", Name: name, Help: help},
			func() float64 { return float64(read(db.Stats())) })
	}
	prometheus.MustRegister(
		gauge("connections", "Open connections.", func(s engine.Stats) int64 { return s.Sessions }),
		gauge("memory_used_bytes", "The part of the memory budget in use.", func(s engine.Stats) int64 { return s.MemoryUsed }),
		gauge("memory_limit_bytes", "The memory budget.", func(s engine.Stats) int64 { return s.MemoryLimit }),
		counter("statements_total", "Statements started.", func(s engine.Stats) int64 { return s.Statements }),
		counter("errors_total", "Errors sent to clients.", func(s engine.Stats) int64 { return s.Errors }),
	)

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, r *http.Request) {
		if err := db.Ping(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n"))
	})
	return mux
}
