package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/browser"
	"github.com/braid/braid/tracing"
)

// These tests read spans back from the real viewers. "make viewers" installs them and sets the flags.
var (
	jaeger        = flag.String("jaeger", "", "Jaeger's all-in-one program")
	phoenixPython = flag.String("phoenix-python", "", "a Python that has arize-phoenix")
	screenshots   = flag.String("screenshots", "", "folder to save a picture of Phoenix's page in")
)

type (
	attributes = map[string]any
	// A viewer returns a trace's spans by name, as far as it has them yet.
	viewer func(traceID string) map[string]attributes
)

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// launch runs a viewer until the test ends, and returns once a URL answers.
func launch(t *testing.T, cmd *exec.Cmd, url string) {
	if cmd.Args[0] == "" {
		t.Skip(`run "make viewers"`)
	}
	cmd.Dir = t.TempDir()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	require.Eventually(t, func() bool { status, _ := fetch(url, ""); return status == http.StatusOK }, 5*time.Minute, 200*time.Millisecond)
}

func TestInJaeger(t *testing.T) {
	page, overGRPC, overHTTP := freeAddress(), freeAddress(), freeAddress()
	cmd := exec.Command(*jaeger, "--query.http-server.host-port", page, "--collector.otlp.grpc.host-port", overGRPC, "--collector.otlp.http.host-port", overHTTP)
	for _, unused := range []string{"query.grpc-server", "admin.http", "collector.grpc-server", "collector.http-server"} {
		cmd.Args = append(cmd.Args, "--"+unused+".host-port", freeAddress())
	}
	cmd.Env = append(os.Environ(), "OTEL_TRACES_SAMPLER=always_off")
	launch(t, cmd, "http://"+page+"/api/v3/services")
	read := func(traceID string) map[string]attributes {
		var reply struct {
			Result struct {
				ResourceSpans []struct {
					ScopeSpans []struct {
						Spans []struct {
							Name       string
							Attributes []struct {
								Key   string
								Value map[string]any
							}
						}
					}
				}
			}
		}
		_, body := fetch("http://"+page+"/api/v3/traces/"+traceID, "")
		require.NoError(t, json.Unmarshal([]byte(body), &reply))
		spans := map[string]attributes{}
		for _, resource := range reply.Result.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					spans[span.Name] = attributes{}
					for _, attribute := range span.Attributes {
						for _, value := range attribute.Value {
							spans[span.Name][attribute.Key] = value
						}
					}
				}
			}
		}
		return spans
	}
	for protocol, address := range map[string]string{"grpc": overGRPC, "http/protobuf": overHTTP} {
		t.Run(protocol, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+address)
			checkViewer(t, read, 2000)
		})
	}
}

// Phoenix's gRPC port would listen on every interface, whatever its settings, so it is left closed.
const startPhoenix = `
import sys
from phoenix.server.grpc_server import GrpcServer
init = GrpcServer.__init__
GrpcServer.__init__ = lambda self, *args, **given: init(self, *args, **{**given, "disabled": True})
from phoenix.server.main import main
sys.argv[1:] = ["serve"]
main()`

func TestInPhoenix(t *testing.T) {
	const project = "support-search"
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(*phoenixPython, "-c", startPhoenix)
	cmd.Env = append(os.Environ(), "PHOENIX_HOST="+host, "PHOENIX_PORT="+port, "PHOENIX_WORKING_DIR="+t.TempDir(),
		"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false", "PHOENIX_DISABLE_AGENT_ASSISTANT=true", "PHOENIX_ALLOWED_SANDBOX_PROVIDERS=NONE")
	launch(t, cmd, "http://"+address+"/healthz")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+address)
	t.Setenv("PHOENIX_PROJECT_NAME", project)
	reply := checkViewer(t, func(traceID string) map[string]attributes {
		var reply struct {
			Data []struct {
				Name       string
				Attributes attributes
			}
		}
		_, body := fetch("http://"+address+"/v1/projects/"+project+"/spans?trace_id="+traceID, "")
		_ = json.Unmarshal([]byte(body), &reply) // until its first span the project is not found, in plain text
		spans := map[string]attributes{}
		for _, span := range reply.Data {
			spans[span.Name] = span.Attributes
		}
		return spans
	}, 200)

	tab := browser.Open(t)
	tab.Do(chromedp.Navigate("http://" + address + "/redirects/traces/" + reply.TraceID))
	for _, span := range []string{"keyword", "vector", "rerank", "fusion"} {
		pick := fmt.Sprintf(`[...document.querySelectorAll('[data-testid="trace-tree"] *')].findLast((e) => e.textContent === %q)`, span)
		tab.Await(pick, "Element")
		tab.Eval(pick + ".click()")
		tab.Await("document.body.innerText", `(?is)documents.*document note-\d+\s+score`)
		if *screenshots != "" {
			time.Sleep(2 * time.Second) // for the page to settle
			tab.Save(filepath.Join(*screenshots, "phoenix-"+span+".png"))
		}
	}
}

// traced starts a worker with 150 documents, and returns the trace of the first put.
func traced(t *testing.T, args ...string) (*served, *client.Client, string) {
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
	s := serve(t, append(args, "--data", t.TempDir(), "--reranker", "cross-encoder/ms-marco-MiniLM-L6-v2")...)
	c, traceID := s.client(t), fmt.Sprintf("%032x", time.Now().UnixNano())
	ctx := tracing.Extract(t.Context(), map[string][]string{"traceparent": {"00-" + traceID + "-00f067aa0ba902b7-01"}})
	var last uint64
	for i := range 150 {
		text := fmt.Sprintf("A private note on the tide at harbour %d.%s", i, strings.Repeat(" It was calm.", i%7))
		last, ctx = must(c.Put(ctx, api.Document{ID: fmt.Sprint("note-", i), Text: text, Metadata: must(api.NewMetadata(attributes{"team": "private"}))})), t.Context()
	}
	require.NoError(t, c.Wait(ctx, last))
	return s, c, traceID
}

func (v viewer) await(t *testing.T, traceID string, names ...string) (spans map[string]attributes) {
	require.Eventually(t, func() bool {
		spans = v(traceID)
		return !slices.ContainsFunc(names, func(name string) bool { return spans[name] == nil })
	}, 2*time.Minute, 50*time.Millisecond)
	return spans
}

// requireRankings checks that a viewer has every candidate of a reply's lists, as documents and in one attribute.
func (v viewer) requireRankings(t *testing.T, reply api.Reply) map[string]attributes {
	e := reply.Explanation
	require.Equal(t, []int{100, 100}, []int{len(e.Keyword), len(e.Vector)})
	lists := map[string][]api.Candidate{"keyword": e.Keyword, "vector": e.Vector, "fusion": e.Fused}
	if e.Reranked != nil {
		lists["rerank"] = e.Reranked
	}
	spans := v.await(t, reply.TraceID, append(slices.Collect(maps.Keys(lists)), "query")...)
	for name, list := range lists {
		prefix := "retrieval.documents."
		if name == "rerank" {
			prefix = "reranker.output_documents."
		}
		lines := strings.Split(spans[name]["braid.ranking"].(string), "\n")
		for i, c := range list {
			require.Equal(t, c.ID, spans[name][prefix+strconv.Itoa(i)+".document.id"], name)
			require.InDelta(t, c.Score, spans[name][prefix+strconv.Itoa(i)+".document.score"], 1e-9, name)
			require.Contains(t, lines[i], fmt.Sprintf("%d. %s#0 %.4f", i+1, c.ID, c.Score))
		}
	}
	return spans
}

// checkViewer sends real work, of which load is the number of queries in one burst. It returns a reply whose trace has content.
func checkViewer(t *testing.T, v viewer, load int) api.Reply {
	q := api.Query{Text: "private tide", Filter: must(api.NewFilter(attributes{"team": "private"})), Explain: true, Rerank: new(true), User: "user-7", Session: "session-9", Wait: patient}
	s, c, put := traced(t)
	require.NotContains(t, fmt.Sprint(v.await(t, put, "put", "chunk", "CreateEmbeddings", "commit")), "private")
	spans := v.requireRankings(t, must(c.Query(t.Context(), q)))
	require.NotContains(t, fmt.Sprint(spans), "private")
	require.Subset(t, spans["query"], attributes{"user.id": "user-7", "session.id": "session-9"})

	replies := make([]api.Reply, load)
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for i := caller; i < load; i += 8 {
				replies[i] = must(c.Query(t.Context(), api.Query{Text: fmt.Sprint("tide at harbour ", i), Explain: true, Wait: patient}))
			}
		})
	}
	callers.Wait()
	for _, reply := range replies {
		v.requireRankings(t, reply)
	}
	_, metrics := fetch("http://"+s.http+"/metrics", "")
	require.Len(t, regexp.MustCompile(`braid_spans_total\{outcome="(dropped|failed)"\} 0\n`).FindAllString(metrics, -1), 2)

	t.Setenv("OTEL_TRACES_SAMPLER", "traceidratio")
	t.Setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
	_, c, _ = traced(t, "--trace-content")
	var sampled, passed []api.Reply
	for len(sampled) < 3 || len(passed) < 3 {
		if reply := must(c.Query(t.Context(), q)); reply.TraceID[16] < '8' { // the sampler looks at the id's second half
			sampled = append(sampled, reply)
		} else {
			passed = append(passed, reply)
		}
	}
	for _, reply := range sampled {
		spans = v.requireRankings(t, reply)
	}
	for _, reply := range passed {
		require.Empty(t, v(reply.TraceID))
	}
	require.Subset(t, spans["keyword"], attributes{"input.value": "private tide", "braid.filter": `{"team":"private"}`})
	require.Contains(t, spans["fusion"]["retrieval.documents.9.document.content"], "A private note")
	require.NotContains(t, spans["fusion"], "retrieval.documents.10.document.content")
	return sampled[0]
}
