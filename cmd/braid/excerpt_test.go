package main

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/braid/braid/retriever/analyzer"
)

func TestAnExcerptShowsItsMatchAndFillsItsLine(t *testing.T) {
	english, err := analyzer.For(analyzer.DefaultLanguage)
	require.NoError(t, err)
	words := rapid.SliceOf(rapid.SampledFrom([]string{"tide ", "é ", "潮の満ち引き", "breakwater "}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(words.Draw(t, "before"), "") + " otter " + strings.Join(words.Draw(t, "after"), "")
		line := style{width: 60}.excerpt(text, english.Matcher("otters"))
		require.Contains(t, line, "otter")
		require.True(t, utf8.ValidString(line))
		require.LessOrEqual(t, runewidth.StringWidth(indent+line), 60)
		require.Greater(t, runewidth.StringWidth(line), min(runewidth.StringWidth(text)-4, 30))
	})
}
