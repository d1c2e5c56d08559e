package bert_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"iter"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/hub"
	"github.com/braid/braid/internal/shareddata"
)

var models = map[string][2]string{
	"wordpiece": {local.DefaultModel, local.DefaultRevision},
	"unigram":   {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
}

func open(t testing.TB, kind string) bert.Tokenizer {
	repo, err := hub.Open(t.Context(), models[kind][0], models[kind][1], nil)
	require.NoError(t, err)
	data, err := repo.ReadFile(t.Context(), "tokenizer.json")
	require.NoError(t, err)
	tokenizer, err := bert.ParseTokenizer(data)
	require.NoError(t, err)
	return tokenizer
}

// The digests are those of Hugging Face tokenizers' ids; "make reference" writes them.
func TestIDsEqualTheReference(t *testing.T) {
	for kind := range models {
		t.Run(kind, func(t *testing.T) { checkDigests(t, kind) })
	}
}

func checkDigests(t *testing.T, kind string) {
	tokenizer := open(t, kind)
	data, err := os.ReadFile("testdata/" + kind + ".json")
	require.NoError(t, err)
	var digests map[string]string
	require.NoError(t, json.Unmarshal(data, &digests))
	require.NotEmpty(t, digests)
	for name, want := range digests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sum := sha256.New()
			for text := range texts(t, name) {
				require.NoError(t, binary.Write(sum, binary.LittleEndian, append(tokenizer.Append(nil, text), -1)))
			}
			require.Equal(t, want, hex.EncodeToString(sum.Sum(nil)))
		})
	}
}

func texts(t *testing.T, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if name == "every character" {
			for r := range unicode.MaxRune + 1 {
				if utf8.ValidRune(r) && !yield("a"+string(r)+"b") {
					return
				}
			}
			return
		}
		data, err := os.ReadFile(shareddata.Path(t, name))
		require.NoError(t, err)
		if !strings.HasSuffix(name, ".jsonl") {
			yield(string(data))
			return
		}
		for line := range bytes.Lines(data) {
			var row struct{ Title, Text string }
			require.NoError(t, json.Unmarshal(line, &row))
			if !yield(row.Title + " " + row.Text) {
				return
			}
		}
	}
}

func TestOtherTokenizersAreRefused(t *testing.T) {
	_, err := bert.ParseTokenizer([]byte(`{"model": {"type": "BPE"}}`))
	require.ErrorContains(t, err, "WordPiece")
}

// The chunker relies on counts adding up across white space.
func FuzzCountsAddUp(f *testing.F) {
	tokenizer := open(f, "wordpiece")
	f.Add("Hello [SEP] wörld", "密码\x00\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		require.Equal(t, tokenizer.Append(tokenizer.Append(nil, a), b), tokenizer.Append(nil, a+" "+b))
	})
}
