package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/web"
)

var (
	open  = web.Access{Open: true}
	tides = api.Document{ID: "tides", Text: "tide tables"}
)

func TestBadRequestsGetTheErrorsThatNATSGives(t *testing.T) {
	s := newSite(t, open, tides)
	for _, c := range []struct {
		op   api.Operation
		body string
	}{
		{api.OpQuery, `{"query": "x", "filters": {}}`}, {api.OpQuery, `{"query": `}, {api.OpQuery, ""}, {api.OpQuery, `{"query": "x", "timeout_ms": -1}`},
		{api.OpWhy, `{"query": "x"}`}, {api.OpGet, `{"id": "nothing"}`}, {api.OpList, `[]`}, {api.OpFeedback, `{"trace_id": "x"}`},
	} {
		overNATS, err := s.nc.Request(api.Subject("kb", c.op), []byte(c.body), time.Minute)
		require.NoError(t, err)
		status, body := s.post(c.op, c.body)
		require.JSONEq(t, string(overNATS.Data), body)
		require.Equal(t, overNATS.Header.Get(micro.ErrorCodeHeader), strconv.Itoa(status))
	}

	// NATS acknowledges a bad write, and gives the same reason later.
	for op, body := range map[api.Operation]string{api.OpPut: `{"id": "a", "txt": "x"}`, api.OpDelete: `{"id": 1.5}`} {
		acknowledgement, err := s.nc.Request(api.Subject("kb", op), []byte(body), time.Minute)
		require.NoError(t, err)
		var ack web.Acknowledgement
		require.NoError(t, json.Unmarshal(acknowledgement.Data, &ack))
		status, reply := s.post(op, body)
		require.Equal(t, http.StatusBadRequest, status)
		require.Contains(t, reply, strconv.Quote(s.WaitFor(t.Context(), ack.Sequence).Error()))
	}

	status, body := s.do(http.MethodPost, "/v1/collections/a.b/query", "x")
	require.Equal(t, http.StatusBadRequest, status, body)
	status, _ = s.post("failed", "{}")
	require.Equal(t, http.StatusNotFound, status)
}

func TestEveryRouteFollowsItsDescription(t *testing.T) {
	s := newSite(t, open, tides)
	type message struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var description struct {
		Paths map[string]map[string]struct {
			RequestBody message
			Responses   map[string]message
		}
	}
	_, text := s.do(http.MethodGet, "/openapi.json", "")
	require.NoError(t, json.Unmarshal([]byte(text), &description))
	validate := func(m message, body string) error {
		schema, err := m.Content["application/json"].Schema.Resolve(nil)
		require.NoError(t, err)
		var value any
		require.NoError(t, json.Unmarshal([]byte(body), &value))
		return schema.Validate(value)
	}
	_, err := s.nc.Request("braid.kb.put", []byte("not JSON"), time.Minute)
	require.NoError(t, err)
	calls := [][2]string{
		{"put", `{"id": "a", "text": "# Moon\nspring tides", "metadata": {"year": 2024}}`}, {"delete", `{"id": "b"}`},
		{"query", `{"query": "tides", "after": 4, "timeout_ms": 60000, "rerank": true, "explain": true, "filter": {"year": 2024}, "fusion": {"method": "rrf"}}`},
		{"ask", `{"query": "tides", "budget": 500}`},
		{"why", `{"query": "spring", "id": "tides", "limit": 1}`}, {"get", `{"id": "a", "places": true}`}, {"list", `{}`}, {"status", `{"id": "a"}`},
		{"failures", `{}`}, {"failure", `{"sequence": 2}`}, {"feedback", `{"trace_id": "` + strings.Repeat("a", 32) + `", "thumbs": "up"}`}, {"queries", `{}`},
	}
	require.Len(t, description.Paths, len(calls)+1)
	for _, call := range calls {
		route := description.Paths["/v1/collections/{collection}/"+call[0]]["post"]
		status, reply := s.post(api.Operation(call[0]), call[1], "Content-Type", "application/x-www-form-urlencoded")
		require.Equal(t, http.StatusOK, status, reply)
		require.NoError(t, validate(route.RequestBody, call[1]), call[0])
		require.NoError(t, validate(route.Responses["200"], reply), call[0])
		require.Error(t, validate(route.RequestBody, `{"filters": {}}`))
	}
}

func TestAFileCanBePutAndItsControlCharactersReachNoTerminal(t *testing.T) {
	s := newSite(t, open)
	const text = "red \x1b[31m \u009b2J \u202eplain"
	_, reply := s.post(api.OpPut, text, "Braid-Id", "a", "Content-Type", "text/plain")
	require.JSONEq(t, `{"seq": 1}`, reply)
	_, reply = s.post(api.OpGet, `{"id": "a", "after": 1, "timeout_ms": 60000}`)
	require.False(t, strings.ContainsAny(reply, "\x1b\u009b\u202e"), reply)
	var doc struct{ Text string }
	require.NoError(t, json.Unmarshal([]byte(reply), &doc))
	require.Equal(t, text, doc.Text)
}

func TestWhoGetsIn(t *testing.T) {
	const bearer = "Authorization"
	for name, c := range map[string]struct {
		access web.Access
		want   map[int][][]string
	}{
		"open": {open, map[int][][]string{
			200: {nil, {"Host", "localhost:9"}, {"Host", "localhost:9", "Origin", "http://localhost:9"}},
			403: {{"Host", "other.example"}, {"Host", "192.0.2.1"}, {"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}},
		}},
		"token": {web.Access{Token: "secret", Open: true, Hosts: []string{"search.example"}}, map[int][][]string{
			200: {{bearer, "Bearer secret"}, {bearer, "bearer secret", "Host", "Search.example"}},
			401: {nil, {bearer, "Bearer secre"}, {bearer, "secret"}},
			403: {{bearer, "Bearer secret", "Host", "other.example"}},
		}},
		"closed": {web.Access{}, map[int][][]string{403: {nil, {bearer, "Bearer "}}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.access, tides)
			for want, requests := range c.want {
				for _, headers := range requests {
					for path, method := range map[string]string{"/v1/collections/kb/query": "POST", "/v1/collections": "GET", "/metrics": "GET"} {
						status, _ := s.do(method, path, "tide", headers...)
						require.Equal(t, want, status, fmt.Sprint(path, headers))
					}
				}
			}
			status, _ := s.do(http.MethodGet, "/readyz", "", "Host", "pod.example")
			require.Equal(t, http.StatusOK, status)
		})
	}
}
