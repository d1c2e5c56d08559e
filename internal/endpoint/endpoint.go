// Package endpoint calls a model's JSON API over HTTP.
package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/internal/loopback"
)

const mostReplyBytes = 256 << 20

// Client follows no redirect, so a key and a user's text go only where they were meant to.
var Client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute},
}

// An Endpoint is a server's address, and the key for it if it needs one.
type Endpoint struct{ URL, Key string }

// Validate refuses an address that is none, or that would show the key to a network.
func (e Endpoint) Validate() error {
	switch u, err := url.Parse(e.URL); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil:
		return errors.New("its URL must start with http:// or https://, and hold no password")
	case e.Key != "" && u.Scheme == "http" && !loopback.Is(u.Hostname()):
		return fmt.Errorf("its key would cross the network to %s unencrypted; use https://", u.Host)
	}
	return nil
}

// A Refusal is an answer other than 200.
type Refusal struct {
	Status  int
	Message string
	// RetryAfter is zero unless the server named a wait.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the server answered %d: %s", r.Status, r.Message)
}

// IsBusy reports whether the server asks to be left alone for a while. OpenAI also says 429 for an empty account.
func (r *Refusal) IsBusy() bool {
	return r.RetryAfter > 0 || r.Status == http.StatusTooManyRequests && !strings.Contains(r.Message, "insufficient_quota")
}

// BlamesInput reports whether the same texts would be refused again.
func (r *Refusal) BlamesInput() bool {
	return r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge || r.Status == http.StatusUnprocessableEntity
}

var lengthWords = regexp.MustCompile(`(?i)\btokens\b|context length|too (long|large)`)

// IsTooLong reports whether shorter texts would be taken.
func (r *Refusal) IsTooLong() bool {
	return r.Status == http.StatusRequestEntityTooLarge || r.BlamesInput() && lengthWords.MatchString(r.Message)
}

// Call posts a request to a path under the endpoint, or gets that path if the request is nil, and decodes the reply.
func (e Endpoint) Call(ctx context.Context, path string, request, reply any) error {
	method, body := http.MethodGet, []byte(nil)
	if request != nil {
		var err error
		if body, err = json.Marshal(request); err != nil {
			return err
		}
		method = http.MethodPost
	}
	asked, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(e.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if asked.Header.Set("Content-Type", "application/json"); e.Key != "" {
		asked.Header.Set("Authorization", "Bearer "+e.Key)
	}
	response, err := Client.Do(asked)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return e.refusal(response)
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, mostReplyBytes), reply); err != nil {
		return fmt.Errorf("the server's reply cannot be read: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

func (e Endpoint) refusal(response *http.Response) *Refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status will do
	return &Refusal{response.StatusCode, fmt.Sprintf("%.500s", e.Redact(strings.Join(strings.Fields(string(body)), " "))), retryAfter(response.Header)}
}

// Redact takes the key out of a server's message.
func (e Endpoint) Redact(message string) string {
	if e.Key == "" {
		return message
	}
	return strings.ReplaceAll(message, e.Key, "[key]")
}

func retryAfter(header http.Header) time.Duration {
	const longest = time.Hour
	var wait float64
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		wait = ms / 1000
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = time.Until(date).Seconds()
	} else {
		wait, _ = strconv.ParseFloat(header.Get("Retry-After"), 64) // zero if there is none
	}
	return time.Duration(min(max(wait, 0), longest.Seconds()) * float64(time.Second))
}

// Place puts the items of a reply where their indexes say, and refuses any but exactly one for each of n inputs.
func Place[Item, Value any](items []Item, n int, read func(Item) (index *int, value Value)) ([]Value, error) {
	if len(items) != n {
		return nil, fmt.Errorf("the server returned %d results for %d texts", len(items), n)
	}
	values, seen := make([]Value, n), make([]bool, n)
	for _, item := range items {
		at, value := read(item)
		if at == nil || *at < 0 || *at >= n || seen[*at] {
			return nil, errors.New("the server's results are incomplete, or their indexes are missing or repeated")
		}
		values[*at], seen[*at] = value, true
	}
	return values, nil
}
