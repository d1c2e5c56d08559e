package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
)

const (
	attempts     = 5
	stallTimeout = 2 * time.Minute
)

// remote is a model on the Hub.
type remote struct {
	endpoint, name, token string
	progress              Progress
}

// fileInfo is what the Hub says of a file before it is downloaded.
type fileInfo struct {
	name, url, commit string
	etag              string // SHA-256 of a large file, git's blob hash of a small one
	size              int64
}

var etagForm = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func newRemote(name, home string, progress Progress) *remote {
	saved, _ := os.ReadFile(filepath.Join(home, "token")) // most users have none
	return &remote{
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		name:     name,
		token:    cmp.Or(os.Getenv("HF_TOKEN"), strings.TrimSpace(string(saved))),
		progress: progress,
	}
}

// client follows redirects, and shows the token to the Hub's own host alone.
var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= 10:
		return errors.New("too many redirects")
	case next.Method == http.MethodHead && (next.URL.Host != via[0].URL.Host || next.Response.Header.Get("X-Linked-Size") != ""):
		return http.ErrUseLastResponse // the redirect itself describes a large file
	case next.URL.Host != via[0].URL.Host:
		next.Header.Del("Authorization")
	}
	return nil
}}

// request marks the errors that another attempt cannot cure as permanent.
func (r *remote) request(ctx context.Context, method, address string, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	req.Header.Set("Accept-Encoding", "identity")
	if r.token != "" {
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := client.Do(req)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	_ = resp.Body.Close()
	code := resp.Header.Get("X-Error-Code")
	err = fmt.Errorf("the hub answered %s", strings.TrimSpace(resp.Status+" "+code))
	switch {
	case resp.StatusCode == http.StatusNotFound && (code == "EntryNotFound" || code == ""):
		return nil, backoff.Permanent(fs.ErrNotExist)
	case resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError:
		return nil, err
	}
	return nil, backoff.Permanent(fmt.Errorf("%w; check the name, and set HF_TOKEN for a private or gated model", err))
}

func (r *remote) stat(ctx context.Context, revision, file string) (fileInfo, error) {
	if offline() {
		return fileInfo{}, fmt.Errorf("%s is not in the cache, and HF_HUB_OFFLINE is set", file)
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	address := fmt.Sprintf("%s/%s/resolve/%s/%s", r.endpoint, r.name, url.PathEscape(revision), file)
	info, err := backoff.Retry(ctx, func() (fileInfo, error) {
		resp, err := r.request(ctx, http.MethodHead, address, 0)
		if err != nil {
			return fileInfo{}, err
		}
		defer resp.Body.Close()
		header := resp.Header
		etag := strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag")), "W/"), `"`)
		size, err := strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
		if err != nil || !etagForm.MatchString(etag) {
			return fileInfo{}, backoff.Permanent(errors.New("the hub gave no size or checksum"))
		}
		return fileInfo{name: file, url: address, commit: header.Get("X-Repo-Commit"), etag: etag, size: size}, nil
	}, backoff.WithMaxTries(attempts))
	if err != nil {
		return info, fmt.Errorf("%s: %w", file, err)
	}
	return info, nil
}

// download fills a blob. What an interrupted run left is continued, and the
// blob gets its name only once its checksum is right.
func (r *remote) download(ctx context.Context, info fileInfo, blob string) error {
	repo := filepath.Dir(filepath.Dir(blob))
	locks := filepath.Join(filepath.Dir(repo), ".locks", filepath.Base(repo))
	if err := errors.Join(os.MkdirAll(locks, 0o755), os.MkdirAll(filepath.Dir(blob), 0o755)); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(locks, info.etag+".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if exists(blob) {
		return nil
	}
	part, err := os.OpenFile(blob+".incomplete", os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer part.Close()
	if _, err := backoff.Retry(ctx, func() (struct{}, error) {
		if err := r.resume(ctx, info, part); err != nil {
			return struct{}{}, err
		}
		if err := verify(part, info); err != nil {
			return struct{}{}, errors.Join(err, part.Truncate(0))
		}
		return struct{}{}, part.Sync()
	}, backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0)); err != nil {
		return err
	}
	return os.Rename(part.Name(), blob)
}

func (r *remote) resume(ctx context.Context, info fileInfo, part *os.File) error {
	done, err := part.Seek(0, io.SeekEnd)
	if err != nil || done >= info.size {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(stallTimeout, cancel)
	defer stalled.Stop()
	resp, err := r.request(ctx, http.MethodGet, info.url, done)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent {
		if done, err = 0, part.Truncate(0); err != nil {
			return err
		}
	}
	advance, finish := r.progress.Start(r.name+"/"+info.name, done, info.size)
	defer finish()
	for done < info.size {
		n, err := io.CopyN(part, resp.Body, min(256<<10, info.size-done))
		if err != nil {
			return err
		}
		done += n
		advance(done)
		stalled.Reset(stallTimeout)
	}
	return nil
}

func verify(file *os.File, info fileInfo) error {
	sum := sha256.New()
	if len(info.etag) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", info.size)
	}
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, info.size+1)); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != info.etag {
		return fmt.Errorf("its checksum is %s, not %s", got, info.etag)
	}
	return nil
}
