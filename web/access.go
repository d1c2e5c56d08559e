package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/loopback"
)

// Access says who may use the API and the metrics.
type Access struct {
	// Token is the bearer token that they need.
	Token string
	// Open lets callers in without one. With neither, nobody gets in.
	Open bool
	// Hosts are the names by which the server may be called, besides loopback and its own address.
	Hosts []string
}

// refuseForeign keeps other sites' pages out, whether they call across origins or point their own name at this address.
func (a Access) refuseForeign(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		origin, err := url.Parse(r.Header.Get("Origin"))
		switch {
		case !a.isOwnName(r):
			writeError(w, api.Errorf(api.Forbidden, "this server is not called %s; if it should be, start it with --http-host", api.Quote(r.Host)))
		case err != nil || r.Header.Get("Origin") != "" && !strings.EqualFold(origin.Host, r.Host):
			writeError(w, api.Errorf(api.Forbidden, "a page of another origin may not call this server"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a Access) isOwnName(r *http.Request) bool {
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	own, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return loopback.Is(name) || own != nil && own.IP.Equal(net.ParseIP(name)) ||
		slices.ContainsFunc(a.Hosts, func(host string) bool { return strings.EqualFold(host, name) })
}

func (a Access) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case a.Token == "" && a.Open,
			a.Token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(a.Token)) == 1:
			next.ServeHTTP(w, r)
		case a.Token == "":
			writeError(w, api.Errorf(api.Forbidden, "this worker's NATS needs credentials, so its HTTP API does too; start it with --http-token"))
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, api.Errorf(api.Unauthorized, `this needs the header "Authorization: Bearer TOKEN", with the worker's token`))
		}
	})
}
