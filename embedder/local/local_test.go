package local_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/embedder/shelf"
	"github.com/braid/braid/internal/hub"
)

func open(t *testing.T, config local.Config) *embedder.Model {
	model, err := local.Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, model.Close()) })
	return model
}

// variant returns a folder with the default model, but for some files.
func variant(t *testing.T, changed map[string]string) string {
	repo, err := hub.Open(t.Context(), local.DefaultModel, local.DefaultRevision, nil)
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "1_Pooling"), 0o755))
	for _, file := range []string{"config.json", "modules.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"} {
		if _, replaced := changed[file]; !replaced {
			path, err := repo.Path(t.Context(), file)
			require.NoError(t, err)
			require.NoError(t, os.Symlink(path, filepath.Join(folder, file)))
		}
	}
	for file, text := range changed {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o644))
	}
	return folder
}

func cosine(a, b []float32) float32 {
	unit := make([]float32, len(b))
	f32.Normalize(unit, b)
	return f32.DotProduct(a, unit)
}

// The vectors are sentence-transformers' own; "make reference" writes them.
func TestVectorsMatchTheReference(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.json")
	require.NoError(t, err)
	var rows []struct {
		Text      string
		Mean, CLS []float32
	}
	require.NoError(t, json.Unmarshal(data, &rows))
	require.NotEmpty(t, rows)
	exact, quantized := open(t, local.Config{Precision: local.Float32}), open(t, local.Config{})
	cls := open(t, local.Config{Precision: local.Float32, Model: variant(t, map[string]string{"1_Pooling/config.json": `{"pooling_mode": ["cls"]}`})})
	embed := func(model *embedder.Model, text string) []float32 {
		vectors, err := model.EmbedDocuments(t.Context(), []string{text})
		require.NoError(t, err)
		return vectors[0]
	}
	for _, row := range rows {
		require.Greater(t, cosine(embed(exact, row.Text), row.Mean), float32(0.9999), row.Text)
		require.Greater(t, cosine(embed(cls, row.Text), row.CLS), float32(0.9999), row.Text)
		require.Greater(t, cosine(embed(quantized, row.Text), row.Mean), float32(0.98), row.Text)
	}
}

func TestTheMultilingualModelMatchesTheReference(t *testing.T) {
	data, err := os.ReadFile("testdata/multilingual.json")
	require.NoError(t, err)
	var rows []struct {
		Text string
		Mean []float32
	}
	require.NoError(t, json.Unmarshal(data, &rows))
	require.NotEmpty(t, rows)
	model := open(t, local.Config{Model: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", Precision: local.Float32})
	for _, row := range rows {
		vector, err := model.EmbedQuery(t.Context(), row.Text)
		require.NoError(t, err)
		require.Greater(t, cosine(vector, row.Mean), float32(0.9999), row.Text)
	}
	require.Equal(t, 1.0, model.Coverage("如何重置账户密码 Größe"))
	require.Less(t, open(t, local.Config{}).Coverage("如何重置账户密码 Größe"), 0.2)
}

func TestAVectorDoesNotDependOnItsBatch(t *testing.T) {
	model := open(t, local.Config{})
	together, err := model.EmbedDocuments(t.Context(), []string{"tide tables", strings.Repeat("long text ", 100)})
	require.NoError(t, err)
	alone, err := model.EmbedQuery(t.Context(), "tide tables")
	require.NoError(t, err)
	require.Equal(t, together[0], alone)
}

func TestNoTextIsTruncated(t *testing.T) {
	model := open(t, local.Config{})
	require.Equal(t, 254, model.MaxTokens())
	long := strings.Repeat("word ", 254)
	_, err := model.EmbedDocuments(t.Context(), []string{long})
	require.NoError(t, err)
	_, err = model.EmbedDocuments(t.Context(), []string{long + "more"})
	require.ErrorIs(t, err, embedder.ErrRejected)

	a, err := model.EmbedQuery(t.Context(), long+"kiln")
	require.NoError(t, err)
	b, err := model.EmbedQuery(t.Context(), long+"otter")
	require.NoError(t, err)
	require.NotEqual(t, a, b, "a query's words past the limit count")
}

func TestTheModelsOwnPrefixesAndLengthAreUsed(t *testing.T) {
	folder := variant(t, map[string]string{
		"config_sentence_transformers.json": `{"prompts": {"query": "query: ", "passage": "passage: "}}`,
		"tokenizer_config.json":             `{"model_max_length": 1e30}`,
	})
	model := open(t, local.Config{Model: folder})
	require.Equal(t, "query: ", model.Identity().QueryPrefix)
	require.Equal(t, "passage: ", model.Identity().DocumentPrefix)
	require.Equal(t, 512-2-2, model.MaxTokens())
	require.Empty(t, open(t, local.Config{Model: folder, QueryPrefix: new("")}).Identity().QueryPrefix)
}

func TestUnsupportedModelsAreRefusedWithTheReason(t *testing.T) {
	for reason, changed := range map[string]map[string]string{
		`architecture is "mpnet"`: {"config.json": `{"model_type": "mpnet"}`},
		`pooling is "max"`:        {"1_Pooling/config.json": `{"pooling_mode_max_tokens": true}`},
		"a Dense stage":           {"modules.json": `[{"type": "sentence_transformers.models.Dense"}]`},
		"not a safetensors file":  {"model.safetensors": "version https://git-lfs"},
	} {
		_, err := local.Open(t.Context(), local.Config{Model: variant(t, changed)})
		require.ErrorContains(t, err, reason)
	}
}

func TestAShelfLoadsEachCollectionsOwnModel(t *testing.T) {
	want := open(t, local.Config{QueryPrefix: new("Q: ")}).Identity()
	t.Setenv("HF_HUB_OFFLINE", "1")
	models := shelf.New(local.Config{Model: "none"}, nil)
	defer models.Close()
	model, err := models.For(t.Context(), want)
	require.NoError(t, err)
	require.Equal(t, want, model.Identity())
	model, err = models.Default(t.Context())
	require.NoError(t, err)
	require.False(t, model.Embeds())
}
