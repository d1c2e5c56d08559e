package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/natsserver"
)

// fetch returns the status and body of a GET.
func fetch(url, token string) (int, string) {
	request := must(http.NewRequest(http.MethodGet, url, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTheHTTPPortIsNeverEasierToReachThanNATS(t *testing.T) {
	t.Parallel()
	outside := must(natsserver.Start(natsserver.Config{Folder: t.TempDir(), Listen: natsserver.AnyPort, Token: "secret", Log: newLogger(false, false)}))
	t.Cleanup(outside.Stop)
	for flags, want := range map[string][2]int{
		"": {200, 200}, "--token secret": {401, 200}, "--http-token secret": {401, 200}, "--user secret --nats " + outside.URL(): {403, 403},
	} {
		s := serve(t, append(strings.Fields(flags), "--data", t.TempDir(), "--embedder", "none")...)
		without, _ := fetch("http://"+s.http+"/v1/collections", "")
		with, _ := fetch("http://"+s.http+"/metrics", "secret")
		require.Equal(t, want, [2]int{without, with}, flags)
	}
	require.ErrorContains(t, (&httpOptions{address: "192.0.2.1:7700"}).secure(natsOptions{}), "needs credentials")
}

func TestFeedbackBecomesJudgmentsAndAnExperimentsReport(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, "--data", data, "--embedder", "none")
	run := func(args ...string) string { return mustBraid(t, append(args, "--data", data)...) }
	run("ingest", "../../examples/support")
	run("experiment", "start", "{}", `{"candidates": {"keyword": 1}}`)
	require.Contains(t, run("status"), `{} against {"candidates":{"keyword":1}}`)
	c := s.client(t)
	for user := range 10 {
		reply := must(c.Query(t.Context(), api.Query{Text: "coupon", User: fmt.Sprint(user)}))
		require.NoError(t, c.Feedback(t.Context(), api.Feedback{TraceID: reply.TraceID, ID: reply.Hits[0].ID, Click: true}))
	}
	must(c.Queries(t.Context(), api.QueriesRequest{}))
	run("experiment", "stop")
	require.Nil(t, must(c.Query(t.Context(), api.Query{Text: "coupon", User: "1"})).Experiment)
	require.Regexp(t, `(?s)click-through .*1\.000.*winner: none`, run("experiment", "report"))

	judged := filepath.Join(t.TempDir(), "judged.jsonl")
	require.NoError(t, os.WriteFile(judged, []byte(run("feedback", "export")), 0o644))
	require.Regexp(t, `nDCG@10 +1\.0000`, run("eval", judged))
	run("feedback", "purge")
	output, err := braid("feedback", "export", "--data", data)
	require.Error(t, err)
	require.Contains(t, output, "no feedback")
	_, metrics := fetch("http://"+s.http+"/metrics", "")
	require.Contains(t, metrics, `braid_documents{collection="default"} 7`)
}
