package api_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
)

func TestBadQueriesNameTheFieldAndCause(t *testing.T) {
	for body, want := range map[string]string{
		``:                              `"query" is missing or empty`,
		`{"query": "  "}`:               `"query" is missing or empty`,
		`{"query": "x"`:                 `invalid JSON`,
		`{"query": "x", "filters": {}}`: `unknown field "filters"; did you mean "filter"?`,
		"\uFEFF" + `{"query": "x", "Filter": {}}`:                            `did you mean "filter"?`,
		`{"query": "x", "fusion": {"weight": {}}}`:                           `unknown field "fusion.weight"; did you mean "weights"?`,
		`{"query": "x", "timeout": 1}`:                                       `the choices are query,`,
		`{"query": "x", "limit": "5"}`:                                       `"limit" must be a whole number`,
		`{"query": "x", "limit": 0}`:                                         `"limit" is 0; it must be from 1 to 1000`,
		`{"query": "x", "after": -1}`:                                        `"after" must be a whole number`,
		`{"query": "x", "mode": "hybird"}`:                                   `did you mean "hybrid"?`,
		`{"query": "x", "vector": [0, 0]}`:                                   `"vector" is all zeros`,
		`{"query": "x", "vector": ["a"]}`:                                    `"vector.0" must be a number`,
		`{"mode": "vector", "vector": [1], "rerank": true}`:                  `"rerank" needs the text`,
		`{"query": "x", "mmr": 2}`:                                           `"mmr" is 2`,
		`{"query": "x", "fusion": {"method": "auto", "k": 5}}`:               `needs "method": "rrf"`,
		`{"query": "x", "candidates": {"vector": 5000}}`:                     `"candidates.vector" is 5000`,
		`{"query": "x", "fusion": {"weights": {"keyword": 0, "vector": 0}}}`: `one weight must be above zero`,
		`{"query": "x", "fusion": {"normalizer": "max"}}`:                    `needs "method": "weighted"`,
		`{"query": "x", "filter": {"a": 1}, "filter": {}}`:                   `"filter" appears twice`,
		strings.Repeat("x", api.MaxQueryBytes+1):                             `the limit is 32768`,
		"\xff":                                                               `must be UTF-8`,
	} {
		_, err := api.DecodeQuery([]byte(body))
		require.ErrorContains(t, err, want)
		require.Equal(t, api.BadRequest, api.CodeOf(err))
	}
}

func TestZeroIsNotTakenForAbsent(t *testing.T) {
	q, err := api.DecodeQuery([]byte(`{"query": "x", "min_score": 0, "fusion": {"k": 0, "weights": {"vector": 0}}}`))
	require.NoError(t, err)
	again, err := json.Marshal(q)
	require.NoError(t, err)
	q, err = api.DecodeQuery(again)
	require.NoError(t, err)
	require.Equal(t, new(0.0), q.MinScore)
	require.Zero(t, q.Fusion.RankConstant())
	require.Zero(t, q.Fusion.Weights.Or(api.Vector, 1))
	require.EqualValues(t, 1, q.Fusion.Weights.Or(api.Keyword, 1))
}

func TestBadDocumentsNameTheFieldAndKeepTheirID(t *testing.T) {
	for body, want := range map[string]string{
		`{"id": "d", "text": "x"`:                                           `invalid JSON`,
		`{"id": "d"}`:                                                       `"text" is missing`,
		`{"id": "d", "text": 5}`:                                            `"text" must be a string`,
		`{"id": "d", "text": "x", "metdata": {}}`:                           `did you mean "metadata"?`,
		`{"id": "d", "text": "x", "format": "pdf"}`:                         `"format": unknown value "pdf"`,
		`{"id": "d", "text": "x", "metadata": []}`:                          `"metadata" must be an object`,
		`{"id": "d", "text": "x", "metadata": {"u": 12345678901234567891}}`: `"metadata.u": the number`,
		`{"id": "d", "text": "x", "metadata": {"u": "` + strings.Repeat("x", 1<<16) + `"}}`:     `"metadata" is 65545 bytes`,
		`{"id": "d", "text": "x", "metadata": {"u": [[[[[[[[[1]]]]]]]]]}}`:                      `nested more than 8`,
		`{"id": "d", "text": "né", "chunks": [{"start": 0, "end": 2}]}`:                         `cuts through a character`,
		`{"id": "d", "text": "ab", "chunks": [{"start": 1, "end": 9}]}`:                         `not a part of the text`,
		`{"id": "d", "text": "ab", "chunks": [{"start": 1, "end": 2}, {"start": 0, "end": 1}]}`: `in the order of the text`,
		`{"id": "d", "text": "ab", "chunks": [{"text": "z"}]}`:                                  `"chunks.0": its text is not in`,
		`{"id": "d", "text": "ab", "vector": []}`:                                               `"vector" has 0 dimensions`,
	} {
		doc, err := api.DecodeDocument([]byte(body), "")
		require.ErrorContains(t, err, want)
		require.Equal(t, "d", doc.ID, want)
	}
	for body, want := range map[string]string{
		`{"text": "x"}`:                       `"id" is missing`,
		`{"id": 1.5, "text": "x"}`:            `a string or a whole number`,
		`{"id": "a\nb", "text": "x"}`:         `control characters`,
		`{"id": "a", "_id": "b", "text": ""}`: `differ`,
		`"text"`:                              `must be a JSON object`,
	} {
		_, err := api.DecodeDocument([]byte(body), "")
		require.ErrorContains(t, err, want)
	}
}

func TestOwnChunksBecomeOffsets(t *testing.T) {
	for body, want := range map[string][]api.Chunk{
		`{"_id": 12345678901234567891, "text": "ab ab cd", "chunks": [{"text": "ab"}, {"text": "ab"}, {"text": "b cd"}]}`: {{End: 2}, {Start: 3, End: 5}, {Start: 4, End: 8}},
		`{"_id": 12345678901234567891, "chunks": [{"text": "ab"}, {"text": "cd"}]}`:                                       {{End: 2}, {Start: 4, End: 6}},
		`{"_id": 12345678901234567891, "text": "ab", "vector": [1]}`:                                                      {{End: 2, Vector: []float32{1}}},
	} {
		doc, err := api.DecodeDocument([]byte(body), "")
		require.NoError(t, err)
		require.Equal(t, "12345678901234567891", doc.ID)
		require.Equal(t, want, doc.Chunks)
	}
}

// What a decoder accepts must survive being sent again, and what it refuses must be the client's fault.
func TestAVectorIsAListOrBase64(t *testing.T) {
	for _, vector := range []string{`[1, -2]`, `"AACAPwAAAMA="`} {
		q, err := api.DecodeQuery([]byte(`{"query": "x", "vector": ` + vector + `}`))
		require.NoError(t, err)
		require.Equal(t, api.Embedding{1, -2}, q.Vector)
	}
	for vector, want := range map[string]string{`"AACA"`: "float32s in base64", `"?"`: "float32s in base64", `"AADAfw=="`: "not finite", `7`: "must be a list"} {
		_, err := api.DecodeQuery([]byte(`{"query": "x", "vector": ` + vector + `}`))
		require.ErrorContains(t, err, want)
	}
}

func FuzzDecodeQuery(f *testing.F) {
	f.Add([]byte(`{"query": "x", "filter": {"$or": [{"a": {"$in": [1, "2024-01-01"]}}, {"$not": {"b": true}}]}}`))
	f.Add([]byte(`upload failed: {code} at [step 2]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		q, err := api.DecodeQuery(data)
		if err != nil {
			require.Equal(t, api.BadRequest, api.CodeOf(err))
			return
		}
		again, err := json.Marshal(q)
		require.NoError(t, err)
		same, err := api.DecodeQuery(again)
		require.NoError(t, err)
		require.Equal(t, q.Filter.Condition(), same.Filter.Condition())
	})
}

func FuzzDecodeDocument(f *testing.F) {
	f.Add([]byte(`{"id": "d", "text": "ab cd", "metadata": {"a": [1, {"b": null}]}, "chunks": [{"text": "ab"}, {"start": 3, "end": 5, "vector": [1]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := api.DecodeDocument(data, "")
		if err != nil {
			require.Equal(t, api.BadRequest, api.CodeOf(err))
			return
		}
		again, err := json.Marshal(doc)
		require.NoError(t, err)
		same, err := api.DecodeDocument(again, "")
		require.NoError(t, err)
		require.Equal(t, doc.Chunks, same.Chunks)
		require.Equal(t, doc.Metadata.Fields(), same.Metadata.Fields())
	})
}
