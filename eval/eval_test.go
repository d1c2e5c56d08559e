package eval_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/eval"
)

func TestScore(t *testing.T) {
	judged := eval.Judgments{"a": 3, "b": 1, "c": 2, "d": 1, "wrong": 0, "spam": -1}
	got := eval.Score([]string{"spam", "b", "a", "c"}, judged, 3)
	require.InEpsilon(t, (1/math.Log2(3)+3/math.Log2(4))/(3+2/math.Log2(3)+1/math.Log2(4)), got.NDCG, 1e-12)
	require.Equal(t, eval.Scores{NDCG: got.NDCG, MRR: 1.0 / 2, Precision: 2.0 / 3, Recall: 2.0 / 4}, got)
	require.Equal(t, eval.Scores{NDCG: 1, MRR: 1, Precision: 0.1, Recall: 1}, eval.Score([]string{"a"}, eval.Judgments{"a": 1}, 10))
	require.Zero(t, eval.Score([]string{"x", "a"}, judged, 1))
	require.Zero(t, eval.Score([]string{"a"}, eval.Judgments{"a": 0}, 10))
}

func readQueries(t *testing.T, qrels string) ([]eval.Query, error) {
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "qrels"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "qrels", "test.tsv"), []byte(qrels), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "queries.jsonl"), []byte(`{"_id": 1, "text": "one", "class": "x"}`+"\n"+`{"_id": "2", "text": "unjudged"}`), 0o644))
	return eval.Read(folder)
}

func TestJudgmentsAreReadHoweverTheyWereSaved(t *testing.T) {
	for _, qrels := range []string{
		"query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n",
		"1\ta\t2\n1\tb\t0",
		"\uFEFFJudgments 2024\r\n\r\nQUERY-ID;CORPUS-ID;SCORE\r\n1;a;2\r\n;;\r\n\"1\";\"b\";0.0\r\n",
		"1 0 a 2\n1 0 b 0\n",
		"score\tcorpus-id\tquery-id\n2\ta\t1\n0\tb\t1\n",
	} {
		queries, err := readQueries(t, qrels)
		require.NoError(t, err, qrels)
		require.Equal(t, []eval.Query{{ID: "1", Text: "one", Class: "x", Judged: eval.Judgments{"a": 2, "b": 0}}}, queries, qrels)
	}
}

func TestBadJudgmentsNameTheCause(t *testing.T) {
	for qrels, want := range map[string]string{
		"1\ta\t1\n1\tb\thigh\n":                           "line 2: expected a query id",
		"query-id\tcorpus-id\tscore\n1\tb\thigh\n1\ta\t1": "line 2: expected a query id",
		"1\ta\t1\n1\tb\tinf\n":                            "line 2: expected a query id",
		"9\ta\t1\n":                                       `judges query "9"`,
		"query-id\tcorpus-id\tscore\n":                    "has no line",
	} {
		_, err := readQueries(t, qrels)
		require.ErrorContains(t, err, want)
	}
}
