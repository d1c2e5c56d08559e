package wordpiece_test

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
	"github.com/braid/braid/internal/hub"
	"github.com/braid/braid/internal/shareddata"
	"github.com/braid/braid/internal/wordpiece"
)

func open(t testing.TB) *wordpiece.Tokenizer {
	repo, err := hub.Open(t.Context(), local.DefaultModel, local.DefaultRevision, nil)
	require.NoError(t, err)
	data, err := repo.ReadFile(t.Context(), "tokenizer.json")
	require.NoError(t, err)
	tokenizer, err := wordpiece.Parse(data)
	require.NoError(t, err)
	return tokenizer
}

// The digests are those of Hugging Face tokenizers' ids; "make reference" writes them.
func TestIDsEqualTheReference(t *testing.T) {
	tokenizer := open(t)
	data, err := os.ReadFile("testdata/digests.json")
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
	_, err := wordpiece.Parse([]byte(`{"model": {"type": "Unigram", "vocab": [["a", -1.5]]}}`))
	require.ErrorContains(t, err, "WordPiece")
}

// The chunker relies on counts adding up across white space.
func FuzzCountsAddUp(f *testing.F) {
	tokenizer := open(f)
	f.Add("Hello [SEP] wörld", "密码\x00\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		require.Equal(t, tokenizer.Append(tokenizer.Append(nil, a), b), tokenizer.Append(nil, a+" "+b))
	})
}
