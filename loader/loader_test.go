package loader_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

func load(contentType string, r io.Reader) (docs []api.Document, problems []string) {
	for doc, err := range loader.Load("file", contentType, r) {
		if err != nil {
			problems = append(problems, err.Error())
		} else {
			docs = append(docs, doc)
		}
	}
	return docs, problems
}

func TestHowAFileWasSavedDoesNotMatter(t *testing.T) {
	const lines = "{\"_id\": \"a\", \"text\": \"café\"}\n{\"id\": 2, \"title\": \"T\", \"text\": \"\"}\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	require.NoError(t, err)
	for _, saved := range []string{lines, "\uFEFF" + lines, wide, strings.ReplaceAll(lines, "\n", "\r\n \r\n"), strings.ReplaceAll(lines, "\n", "\r"), strings.TrimSpace(lines)} {
		docs, problems := load(loader.JSONLines, strings.NewReader(saved))
		require.Empty(t, problems)
		require.Equal(t, []api.Document{{ID: "a", Text: "café"}, {ID: "2", Title: "T"}}, docs)
	}
	docs, _ := load("Text/Markdown; charset=utf-8", strings.NewReader("\uFEFF# Café\r\nText"))
	require.Equal(t, []api.Document{{ID: "file", Title: "Café", Text: "# Café\r\nText", Format: api.Markdown}}, docs)
}

func TestABadLineIsNamedAndTheRestAreRead(t *testing.T) {
	docs, problems := load(loader.JSONLines, strings.NewReader("{\"txt\": \"x\"}\n\nnot json\n{\"id\": \"b\", \"text\": \"x\"}"))
	require.Len(t, docs, 1)
	require.Len(t, problems, 2)
	require.Contains(t, problems[0], `line 1: none of the fields ["txt"]`)
	require.Contains(t, problems[1], "line 3: invalid JSON")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestWhatCannotBeReadIsRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		contentType string
		input       io.Reader
		want        string
	}{
		{loader.PlainText, strings.NewReader("caf\xe9"), "not UTF-8"},
		{loader.Markdown, strings.NewReader("a\x00b\x00"), "not UTF-8"},
		{"image/png", strings.NewReader("PNG"), `content type "image/png"`},
		{loader.PlainText, endless{}, "limit of 64 MiB"},
	} {
		docs, problems := load(c.contentType, c.input)
		require.Empty(t, docs)
		require.Contains(t, problems[0], c.want)
	}
}

func TestFindGivesEachFileItsOwnID(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a/x.md", "b/x.md", "b/Y.TXT", "b/logo.png", "b/.hidden.md", "b/.git/z.md"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, nil, 0o644))
	}
	require.NoError(t, os.Symlink("../a/x.md", "b/link.md"))
	absolute, err := filepath.Abs("a/x.md")
	require.NoError(t, err)
	files, skips, err := loader.Find("./a/", "b", absolute, ".")
	require.NoError(t, err)
	require.Equal(t, []loader.File{{Path: "a/x.md"}, {Path: "b/Y.TXT"}, {Path: "b/x.md"}}, files)
	require.Equal(t, "b/link.md", skips[0].Path)
	require.Equal(t, "b/logo.png", skips[1].Path)
	_, _, err = loader.Find("b/logo.png")
	require.ErrorContains(t, err, "braid reads text")
}
