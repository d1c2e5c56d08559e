package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/api/apitest"
)

func TestFiltersAgreeWithAPlainEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawn := apitest.Filter(3).Draw(t, "filter")
		filter, err := api.NewFilter(drawn)
		require.NoError(t, err)
		for _, fields := range rapid.SliceOfN(apitest.Metadata(), 20, 20).Draw(t, "documents") {
			metadata, err := api.NewMetadata(fields)
			require.NoError(t, err)
			require.Equal(t, apitest.Matches(drawn, fields), filter.Match(metadata), "%s on %v", filter, fields)
		}
	})
}

func TestFilterSemantics(t *testing.T) {
	for _, c := range []struct {
		filter, metadata string
		want             bool
	}{
		{`{"floor": 7}`, `{"floor": 7.0}`, true},
		{`{"floor": 7}`, `{"floor": "7"}`, false},
		{`{"floor": 0}`, `{"floor": -0.0}`, true},
		{`{"on": true}`, `{"on": 1}`, false},
		{`{"g": {"$in": []}}`, `{"g": "x"}`, false},
		{`{"g": {"$ne": "x"}}`, `{}`, true},
		{`{"g": {"$nin": ["x"]}}`, `{"g": ["x", "y"]}`, false},
		{`{"$or": []}`, `{}`, false},
		{`{"$not": {}}`, `{}`, false},
		{`{"n": {"$not": {"$gt": 3}}}`, `{"n": 2}`, true},
		{`{"owner.team": "a"}`, `{"owner": [{"team": "b"}, {"team": "a"}]}`, true},
		{`{"at": {"$gte": "2024-05-01"}}`, `{"at": "2024-04-30 23:30:00-02:00"}`, true},
		{`{"at": {"$lt": "2024-05-01T10:00"}}`, `{"at": "2024-05-01t09:59:59.5z"}`, true},
		{`{"at": "2024-01-31"}`, `{"at": "2024/01/31"}`, true},
		{`{"at": "Jan 31, 2024"}`, `{"at": "31 January 2024"}`, true},
		{`{"at": {"$gt": "2000-01-01"}}`, `{"at": "01/02/2024"}`, false},
		{`{"id": 9007199254740992}`, `{"id": 9007199254740992}`, true},
	} {
		var filter api.Filter
		var metadata api.Metadata
		require.NoError(t, api.Decode([]byte(c.filter), &filter))
		require.NoError(t, api.Decode([]byte(c.metadata), &metadata))
		require.Equal(t, c.want, filter.Match(metadata), "%s on %s", c.filter, c.metadata)
	}
}

func TestBadFiltersNameTheFieldAndCause(t *testing.T) {
	deep := strings.Repeat(`{"$not":`, 20) + `{"a":1}` + strings.Repeat("}", 20)
	for filter, want := range map[string]string{
		`[]`:                             `"filter": expected an object`,
		`{"year": {"$gtee": 1}}`:         `"filter.year.$gtee": unknown operator; did you mean "$gte"?`,
		`{"$nor": []}`:                   `did you mean "$or"?`,
		`{"year": {"$gt": "2024"}}`:      `"filter.year.$gt": expected a number, or a date`,
		`{"d": {"$gt": "2024-13-01"}}`:   `expected a number, or a date`,
		`{"tags": ["a"]}`:                `write {"$in": [...]}`,
		`{"tags": {"$in": "a"}}`:         `"filter.tags.$in": expected a list`,
		`{"tenant": null}`:               `null matches nothing`,
		`{"tenant": {}}`:                 `expected an operator`,
		`{"owner": {"team": "a"}}`:       `is written "owner.team"`,
		`{"id": 9007199254740993}`:       `cannot be held exactly`,
		`{"id": 9007199254740993.0}`:     `cannot be held exactly`,
		`{"x": 1e-999}`:                  `cannot be held exactly`,
		`{"a": 1, "a": 2}`:               `"filter.a" appears twice`,
		`{"a": {"$exists": "yes"}}`:      `expected true or false`,
		`{"$and": [{"a": {"$eq": {}}}]}`: `expected a string, number or boolean`,
		deep:                             `nested 16 deep`,
		`{"$or": [` + strings.Repeat(`{"a":1},`, 1001) + `{}]}`: `1000 conditions`,
	} {
		_, err := api.DecodeQuery([]byte(`{"query": "x", "filter": ` + filter + `}`))
		require.ErrorContains(t, err, want)
		require.Equal(t, api.BadRequest, api.CodeOf(err))
	}
}
