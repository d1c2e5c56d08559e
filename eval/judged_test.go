package eval_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/eval"
)

func readFile(t *testing.T, content string) ([]eval.Query, error) {
	path := filepath.Join(t.TempDir(), "judged")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return eval.Read(path)
}

func TestAFileOfQueriesIsReadHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{
		`{"query": "fix ERR-7, now", "relevant": ["a", 12]}` + "\n" + `{"query": "IT desk", "relevant": "c"}`,
		"\uFEFF\r\n" + `{"query": "fix ERR-7, now", "relevant": {"a": 1}}` + "\r\n" + `{"query": "IT desk", "relevant": ["c"]}` + "\r\n" + `{"query": "fix ERR-7, now", "relevant": ["12"]}`,
		"query,relevant\n\"fix ERR-7, now\",a\nIT desk,c\n\"fix ERR-7, now\",12\n",
		"Judged in May;;\r\n\r\nGrade;Doc_ID;QUESTION\r\n1;a;fix ERR-7, now\r\n;;\r\n1.0;12;fix ERR-7, now\r\n;c;IT desk\r\n",
		"id\tquery\trelevant\n1\tfix ERR-7, now\ta\n2\tfix ERR-7, now\t12\n3\tIT desk\tc",
	} {
		queries, err := readFile(t, content)
		require.NoError(t, err, content)
		require.Equal(t, []eval.Query{
			{ID: "1", Text: "fix ERR-7, now", Class: eval.Identifier, Judged: eval.Judgments{"a": 1, "12": 1}},
			{ID: "2", Text: "IT desk", Class: eval.Natural, Judged: eval.Judgments{"c": 1}},
		}, queries, content)
	}
}

func TestABadFileOfQueriesNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		`{"query": "x", "relevnt": ["a"]}`:   `line 1: unknown field "relevnt"; did you mean "relevant"?`,
		`{"query": "x", "relevant": []}`:     "names no document",
		`{"query": "x", "relevant": [true]}`: "must be a list of ids",
		"query,relevant\nx, y,a\n":           "line 2 has 3 cells",
		"query,relevant,grade\nx,a,high\n":   "line 2: the grade",
		"query,relevant\n":                   "holds no query",
		"text,answer\nx,a\n":                 `names the columns "query" and "relevant"`,
	} {
		_, err := readFile(t, content)
		require.ErrorContains(t, err, want, content)
	}
}
