package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/natsserver"
)

// A served is a braid serve process.
type served struct {
	*exec.Cmd
	url, http string
	log       strings.Builder // what it wrote once ready; read it after it has exited
	exited    chan struct{}
}

var readyLine = regexp.MustCompile(`msg=ready nats=(\S+) http=(\S+)`)

// serve returns once the process is ready.
func serve(t *testing.T, args ...string) *served {
	s := &served{
		Cmd:    exec.Command("braid", append([]string{"serve", "--listen", natsserver.AnyPort, "--http", natsserver.AnyPort}, args...)...),
		exited: make(chan struct{}),
	}
	stderr, err := s.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, s.Start())
	t.Cleanup(s.kill)
	lines := bufio.NewReader(stderr)
	for s.url == "" && err == nil {
		var line string
		line, err = lines.ReadString('\n')
		t.Log(strings.TrimSpace(line))
		if match := readyLine.FindStringSubmatch(line); match != nil {
			s.url, s.http = match[1], match[2]
		}
	}
	go func() {
		defer close(s.exited)
		_, _ = io.Copy(io.MultiWriter(t.Output(), &s.log), lines)
		_ = s.Wait()
	}()
	require.NoError(t, err, "serve ended before it was ready")
	return s
}

func (s *served) kill() {
	_ = s.Process.Kill()
	<-s.exited
}

func (s *served) client(t *testing.T) *client.Client {
	nc, err := nats.Connect(s.url, nats.NoReconnect())
	require.NoError(t, err)
	t.Cleanup(nc.Close)
	c, err := client.New(nc, api.DefaultCollection)
	require.NoError(t, err)
	return c
}

func braid(args ...string) (string, error) {
	output, err := exec.Command("braid", args...).CombinedOutput()
	return string(output), err
}

func mustBraid(t *testing.T, args ...string) string {
	output, err := braid(args...)
	require.NoError(t, err, output)
	return output
}

func TestSIGKILLInMidIngestLosesNoAcknowledgedDocument(t *testing.T) {
	t.Parallel()
	args := []string{"--data", t.TempDir(), "--ack-wait", "1s"}
	var mu sync.Mutex
	acknowledged, interrupted := map[string]uint64{}, 0
	for round := range 3 {
		s := serve(t, args...)
		c := s.client(t)
		ctx, cancel := context.WithCancel(t.Context())
		var producers sync.WaitGroup
		for producer := range 4 {
			producers.Go(func() {
				for i := range 60 {
					id := fmt.Sprintf("r%d-p%d-%d", round, producer, i)
					sequence, err := c.Put(ctx, api.Document{ID: id, Text: "Note " + id + strings.Repeat(" about tides and kilns.", 30)})
					if err != nil {
						return
					}
					mu.Lock()
					acknowledged[id] = sequence
					mu.Unlock()
				}
			})
		}
		require.Eventually(t, func() bool {
			status, err := c.Status(ctx, api.StatusRequest{})
			interrupted = status.Pending
			return err == nil && status.Documents > 20*round && status.Pending > 10
		}, time.Minute, 10*time.Millisecond)
		s.kill()
		cancel()
		producers.Wait()
	}
	t.Logf("%d acknowledged, %d pending at the last kill", len(acknowledged), interrupted)

	c := serve(t, args...).client(t)
	var last uint64
	for _, sequence := range acknowledged {
		last = max(last, sequence)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.NoError(t, c.Wait(ctx, last))
	status, err := c.Status(ctx, api.StatusRequest{})
	require.NoError(t, err)
	require.Zero(t, status.Failed)
	for id := range acknowledged {
		reply, err := c.Query(ctx, api.Query{Text: id, Mode: api.Keyword, Wait: patient})
		require.NoError(t, err)
		require.Equal(t, id, reply.Hits[0].ID)
	}
}

func TestCommandsUseTheProcessThatHoldsTheFolder(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, "--data", data, "--embedder", "none", "--token", "hunter2")
	ready, err := http.Get("http://" + s.http + "/readyz")
	require.NoError(t, err)
	require.NoError(t, ready.Body.Close())
	require.Equal(t, http.StatusOK, ready.StatusCode)

	output, err := braid("serve", "--data", data)
	require.Error(t, err)
	require.Contains(t, output, "another braid serve holds")
	output, err = braid("ingest", "../../examples/support", "--data", data, "--embedder", "supplied:3")
	require.Error(t, err)
	require.Contains(t, output, `the running worker creates collections with --embedder "none"`)

	mustBraid(t, "ingest", "../../examples/support", "--data", data)
	require.Contains(t, mustBraid(t, "search", "--nats", s.url, "--token", "hunter2", "coupon"), "checkout-errors.md")
	output, err = braid("search", "--nats", s.url, "coupon")
	require.Error(t, err)
	require.Contains(t, output, "Authorization Violation")

	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	<-s.exited
	require.Zero(t, s.ProcessState.ExitCode())
	require.Contains(t, mustBraid(t, "search", "--data", data, "coupon"), "checkout-errors.md")
}

func TestCommandsAtOnceOnOneFolderLoseNothing(t *testing.T) {
	t.Parallel()
	data, files := t.TempDir(), t.TempDir()
	var commands sync.WaitGroup
	for i := range 6 {
		file := filepath.Join(files, fmt.Sprint(i, ".txt"))
		require.NoError(t, os.WriteFile(file, []byte("text"), 0o644))
		commands.Go(func() {
			if output, err := braid("ingest", file, "--data", data, "--embedder", "none"); err != nil {
				t.Error(output)
			}
		})
	}
	commands.Wait()
	require.Regexp(t, `documents +6`, mustBraid(t, "status", "--data", data))
}

func TestAnOutsideServerWithSeparateRoles(t *testing.T) {
	t.Parallel()
	outside, err := natsserver.Start(natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Log: newLogger(false, false)})
	require.NoError(t, err)
	t.Cleanup(outside.Stop)
	output, err := braid("status", "--nats", outside.URL())
	require.Error(t, err)
	require.Contains(t, output, "no braid worker answers")
	for _, role := range []string{"ingest", "query"} {
		serve(t, "--nats", outside.URL(), "--roles", role, "--data", t.TempDir(), "--embedder", "none")
	}
	require.Contains(t, mustBraid(t, "search", "--nats", outside.URL(), "--ingest", "../../examples/support", "coupon"), "checkout-errors.md")
}

func TestAWorkerOutlivesItsServerAndDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	config := natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Log: newLogger(false, false)}
	outside := must(natsserver.Start(config))
	url := outside.URL()
	s := serve(t, "--nats", url, "--data", t.TempDir(), "--drain", "3m") // embedding gives way to the other tests
	outside.Stop()
	config.Listen = strings.TrimPrefix(url, "nats://")
	t.Cleanup(must(natsserver.Start(config)).Stop)
	require.Eventually(t, func() bool {
		output, _ := braid("status", "--nats", url)
		return regexp.MustCompile(fmt.Sprintf(`:%d +query,ingest`, s.Process.Pid)).MatchString(output)
	}, time.Minute, 100*time.Millisecond)

	c := s.client(t)
	var text strings.Builder
	for i := range 150 {
		fmt.Fprintf(&text, "# Part %d\n%s\n", i, strings.Repeat("Some words about tides. ", 30))
	}
	sequence := must(c.Put(t.Context(), api.Document{ID: "long", Text: text.String()}))
	nc := must(nats.Connect(url))
	defer nc.Close()
	reply := must(nc.SubscribeSync(nats.NewInbox()))
	require.NoError(t, nc.PublishRequest("braid.default.query", reply.Subject, fmt.Appendf(nil, `{"query": "tides", "after": %d, "timeout_ms": 180000}`, sequence)))
	must(nc.Request("braid.default.query", nil, time.Minute)) // answered after the first has been taken
	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	require.Contains(t, string(must(reply.NextMsg(3*time.Minute)).Data), `"id":"long"`)
	<-s.exited
	require.Zero(t, s.ProcessState.ExitCode())
}
