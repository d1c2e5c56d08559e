package chunker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/api"
	"github.com/braid/braid/chunker"
	"github.com/braid/braid/embedder"
	"github.com/braid/braid/embedder/local"
	"github.com/braid/braid/internal/shareddata"
)

func countWords(text string) int { return len(strings.Fields(text)) }

// split cuts a text, and checks what must hold of any.
func split(t require.TestingT, config chunker.Config, count func(string) int, title, text string, format api.Format) []chunker.Chunk {
	c, err := chunker.New(config, count)
	require.NoError(t, err)
	chunks, err := c.Split(title, text, format)
	require.NoError(t, err)
	previous := chunker.Chunk{Start: -1, End: 0}
	for _, chunk := range chunks {
		passage, input := text[chunk.Start:chunk.End], c.Input(title, text, chunk)
		require.Greater(t, chunk.Start, previous.Start)
		require.GreaterOrEqual(t, chunk.End, previous.End)
		if chunk.Start >= previous.End {
			require.Empty(t, strings.TrimSpace(text[previous.End:chunk.Start]), "text was left out")
		} else {
			require.LessOrEqual(t, count(text[chunk.Start:previous.End]), config.Overlap)
		}
		require.True(t, utf8.ValidString(passage))
		require.True(t, strings.TrimSpace(passage) != "" || strings.TrimSpace(text) == "", "a chunk is blank")
		require.LessOrEqual(t, count(input), config.Size)
		require.Contains(t, input, strings.TrimSpace(passage))
		previous = chunk
	}
	require.Empty(t, strings.TrimSpace(text[previous.End:]), "the end was left out")
	return chunks
}

func passages(t *testing.T, size int, text string) (texts []string) {
	for _, chunk := range split(t, chunker.Config{Size: size}, countWords, "", text, api.Markdown) {
		texts = append(texts, text[chunk.Start:chunk.End])
	}
	return texts
}

func TestAnyTextIsCoveredByChunksThatFit(t *testing.T) {
	fragments := rapid.SampledFrom([]string{
		"word ", "Two words. ", "end.", "\n", "\n\n", "\r\n", "# ", "## Heading\n", "Setext\n===\n", "```\n", "    code\n", "- ", "1. ", "> ",
		"| a | b |\n", "|---|---|\n", "<div>\n", "---\n", "k: v\n", "Run this:\n", "密码很长。", "é", "\t", "\u00a0", "[ref]: /url\n",
		strings.Repeat("x", 700), strings.Repeat("many words ", 30),
	})
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(chunker.MinSize, 60).Draw(t, "size")
		split(t, chunker.Config{Size: size, Overlap: rapid.IntRange(0, size/2).Draw(t, "overlap")},
			rapid.SampledFrom([]func(string) int{countWords, embedder.None().CountTokens}).Draw(t, "tokenizer"),
			strings.Join(rapid.SliceOfN(fragments, 0, 2).Draw(t, "title"), ""),
			strings.Join(rapid.SliceOfN(fragments, 0, 120).Draw(t, "text"), ""),
			rapid.SampledFrom([]api.Format{api.Markdown, api.PlainText}).Draw(t, "format"))
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("Title", "# A\n\nText. More:\n\n- x\n\n      code\n\n| a |\n|--|\n| b |\n```\nopen", uint8(4))
	f.Fuzz(func(t *testing.T, title, text string, overlap uint8) {
		if utf8.ValidString(title) && utf8.ValidString(text) {
			split(t, chunker.Config{Size: 16, Overlap: int(overlap % 9)}, embedder.None().CountTokens, title, text, api.Markdown)
		}
	})
}

func TestARealManualFitsTheRealModel(t *testing.T) {
	model, err := local.Open(t.Context(), local.Config{})
	require.NoError(t, err)
	defer model.Close()
	files, err := filepath.Glob(shareddata.Path(t, "docs", "nodejs-api", "[a-e]*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		split(t, chunker.Config{Size: model.MaxTokens(), Overlap: 30}, model.CountTokens, chunker.Title(string(text)), string(text), api.Markdown)
	}
}

func TestHeadingsStartChunksAndGiveThemAPath(t *testing.T) {
	text := "---\ntitle: x\n---\n# Guide\n## `Setup`<a name=\"s\"></a>\nInstall it.\n\n### Linux\nUse apt.\n\nUsage\n-----\nRun it.\n```\n# not a heading\n```"
	var got []string
	for _, chunk := range split(t, chunker.Config{Size: 100}, countWords, "Guide", text, api.Markdown) {
		got = append(got, chunk.Context("Guide")+" @ "+text[chunk.Start:chunk.Start+5])
	}
	require.Equal(t, []string{"Guide > Setup @ ---\nt", "Guide > Setup > Linux @ ### L", "Guide > Usage @ Usage"}, got)
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		saved := strings.ReplaceAll(text, "\n", ending)
		require.Equal(t, "Guide", chunker.Title(saved))
		require.Len(t, split(t, chunker.Config{Size: 100}, countWords, "", saved, api.Markdown), 3)
	}
	require.Len(t, split(t, chunker.Config{Size: 100}, countWords, "", text, api.PlainText), 1)
}

func TestProseIsCutBetweenSentencesNotAtWrappedLines(t *testing.T) {
	sentence := "This sentence has been\nwrapped and has ten words."
	require.Equal(t, []string{sentence, sentence, sentence}, passages(t, 16, sentence+" "+sentence+" "+sentence))
}

func TestACodeBlockThatFitsStaysWholeWithItsIntroduction(t *testing.T) {
	code := "Run this:\n\n```\none two\n\nthree four\nfive six\n```"
	prose := strings.Repeat("word ", 9) + "end."
	require.Equal(t, []string{prose, code}, passages(t, 16, prose+"\n\n"+code))

	item := "- " + strings.Repeat("Some words. ", 22) + "Run this:\n\n      make all\n        --verbose"
	require.Equal(t, []string{item}, passages(t, 800, item))
}

func TestTextAfterAnUnclosedFenceIsKept(t *testing.T) {
	require.Contains(t, strings.Join(passages(t, 16, "Intro.\n```\ncode\n## Rollback\ndrain the pelican queue"), ""), "pelican")
}

func TestASplitTableKeepsWholeRowsAndItsHeader(t *testing.T) {
	text := "Our plans:\n| Plan | Seats | Price |\n|---|---|---|\n"
	for i := range 40 {
		text += fmt.Sprintf("| Plan%d | %d | %d |\n", i, i, 10*i)
	}
	chunks := split(t, chunker.Config{Size: 110}, countWords, "", text+"\nAfterwards.", api.Markdown)
	require.Len(t, chunks, 3)
	require.Empty(t, chunks[0].TableHeader)
	for _, chunk := range chunks[1:] {
		require.Equal(t, "| Plan | Seats | Price |", chunk.TableHeader)
		require.True(t, strings.HasPrefix(text[chunk.Start:], "| Plan"))
	}
}

func TestALongRunWithoutSpacesEnds(t *testing.T) {
	text := "start " + strings.Repeat("x", 20_000) + " finish"
	for _, count := range []func(string) int{countWords, embedder.None().CountTokens} {
		require.Greater(t, len(split(t, chunker.Config{Size: 100, Overlap: 20}, count, "", text, api.Markdown)), 5)
	}
}

func TestOverlapRepeatsWholeSentences(t *testing.T) {
	text := "One two three four. Five six seven eight. Nine ten eleven twelve. Alpha beta gamma delta. Last of them all."
	chunks := split(t, chunker.Config{Size: 16, Overlap: 5}, countWords, "", text, api.PlainText)
	require.Equal(t, "Alpha beta gamma delta. Last of them all.", text[chunks[1].Start:chunks[1].End])
}

func TestALongTitleLeavesRoomForTheHeadingAndText(t *testing.T) {
	title, text := strings.Repeat("title ", 200), "## Reset\nHold the button."
	c, err := chunker.New(chunker.Config{Size: 32}, countWords)
	require.NoError(t, err)
	chunks := split(t, chunker.Config{Size: 32}, countWords, title, text, api.Markdown)
	require.Regexp(t, `^(title ){10,} ?> Reset\n## Reset\nHold the button.$`, c.Input(title, text, chunks[0]))
}

func TestABlankTextHasAChunkOnlyForItsTitle(t *testing.T) {
	require.Empty(t, split(t, chunker.Config{Size: 16}, countWords, "", " \n", api.Markdown))
	require.Len(t, split(t, chunker.Config{Size: 16}, countWords, "Title", " \n", api.Markdown), 1)
}

func TestSettingsThatCannotAdvanceAreRefused(t *testing.T) {
	for config, setting := range map[chunker.Config]string{{50, 50}: "chunk overlap", {50, 60}: "chunk overlap", {0, 0}: "chunk size", {50, -1}: "chunk overlap"} {
		require.ErrorContains(t, config.Validate(), setting)
	}
}

// BenchmarkShapes shows that time grows with the text alone, whatever its shape.
func BenchmarkShapes(b *testing.B) {
	c, err := chunker.New(chunker.Config{Size: 254, Overlap: 20}, embedder.None().CountTokens)
	require.NoError(b, err)
	for name, unit := range map[string]string{
		"prose": "A short sentence. ", "lines": "log line\n", "letters": "x", "quotes": ">", "nested lists": "- ", "list": "- item\n",
		"blank": "\n", "rows": "|a|\n|-|\n", "sections": "# heading\nsome text under it\n", "han": "密", "dots": ". ", "brackets": "[",
	} {
		for _, size := range []int{1 << 18, 1 << 22} {
			text := strings.Repeat(unit, size/len(unit)) + "end"
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					_, err := c.Split("", text, api.Markdown)
					require.NoError(b, err)
				}
			})
		}
	}
}
