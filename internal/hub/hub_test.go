package hub_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/internal/hub"
)

var (
	commit  = strings.Repeat("ab", 20)
	weights = bytes.Repeat([]byte("0123456789"), 200_000)
)

// fakeHub redirects a large file to another host, as the real one does. It returns what that host was sent.
func fakeHub(t *testing.T, serve func(w http.ResponseWriter, r *http.Request)) func() []http.Header {
	var mu sync.Mutex
	var requests []http.Header
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests = append(requests, r.Header)
		mu.Unlock()
		serve(w, r)
	}))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", commit)
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "absent.json"):
			w.Header().Set("X-Error-Code", "EntryNotFound")
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(weights)))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
			http.Redirect(w, r, storage.URL, http.StatusFound)
		}
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(front.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": front.URL, "HF_HOME": t.TempDir(), "HF_HUB_CACHE": "", "HF_HUB_OFFLINE": "", "HF_TOKEN": "secret"} {
		t.Setenv(name, value)
	}
	return func() []http.Header {
		mu.Lock()
		defer mu.Unlock()
		return requests
	}
}

func serveWhole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

func read(ctx context.Context, file string, progress hub.Progress) ([]byte, error) {
	repo, err := hub.Open(ctx, "owner/model", "", progress)
	if err != nil {
		return nil, err
	}
	return repo.ReadFile(ctx, file)
}

func TestAnInterruptedDownloadResumesAndThenWorksOffline(t *testing.T) {
	requests := fakeHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			serveWhole(w, r)
			return
		}
		_, _ = w.Write(weights[:len(weights)/2])
		<-r.Context().Done()
	})
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := read(ctx, "weights", func(string, int64, int64) (func(int64), func()) { return func(int64) { interrupt() }, func() {} })
	require.ErrorIs(t, err, context.Canceled)

	var from, reached int64
	got, err := read(t.Context(), "weights", func(_ string, done, _ int64) (func(int64), func()) {
		from = done
		return func(done int64) { reached = done }, func() {}
	})
	require.NoError(t, err)
	require.True(t, bytes.Equal(weights, got))
	require.Positive(t, from)
	require.EqualValues(t, len(weights), reached)
	require.Equal(t, fmt.Sprintf("bytes=%d-", from), requests()[1].Get("Range"))
	for _, header := range requests() {
		require.Empty(t, header.Get("Authorization"), "the token is for the hub alone")
	}
	_, err = read(t.Context(), "absent.json", nil)
	require.ErrorIs(t, err, fs.ErrNotExist)

	t.Setenv("HF_HUB_OFFLINE", "yes")
	_, err = read(t.Context(), "weights", nil)
	require.NoError(t, err)
	_, err = read(t.Context(), "absent.json", nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = read(t.Context(), "other", nil)
	require.ErrorContains(t, err, "HF_HUB_OFFLINE")
}

func TestACorruptDownloadIsFetchedAgain(t *testing.T) {
	var once sync.Once
	requests := fakeHub(t, func(w http.ResponseWriter, _ *http.Request) {
		body := weights
		once.Do(func() { body = bytes.Repeat([]byte("x"), len(weights)) })
		_, _ = w.Write(body)
	})
	got, err := read(t.Context(), "weights", nil)
	require.NoError(t, err)
	require.True(t, bytes.Equal(weights, got))
	require.Len(t, requests(), 2)
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	fakeHub(t, serveWhole)
	_, err := read(t.Context(), "../escape", nil)
	require.ErrorContains(t, err, "outside the model")
	t.Setenv("HF_TOKEN", "")
	_, err = read(t.Context(), "weights", nil)
	require.ErrorContains(t, err, "HF_TOKEN")
	_, err = hub.Open(t.Context(), "./no/such/folder", "", nil)
	require.ErrorContains(t, err, "neither a folder nor a model name")
}
