package console

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// securityHeaders keep the page to its own files. Under Trusted Types the
// browser refuses to turn any string into markup, so stored text stays text even
// if a script were to slip. The recall plot is a data: image, which runs nothing.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// guard refuses requests that another site's page made: directly, which Origin
// shows, or by pointing its own DNS name at this address, which Host shows.
func (c *console) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		if _, err := netip.ParseAddr(host); err != nil && host != "localhost" && (c.KnowsHost == nil || !c.KnowsHost(host)) {
			http.Error(w, "The console does not answer to this host name. Use the server's address, the name in --http, or a name in its certificate.",
				http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}
