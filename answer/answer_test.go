package answer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
)

func TestPackLeavesOutRepeatsAndWhatDoesNotFit(t *testing.T) {
	hit := func(id string, start int, text string) api.Hit {
		return api.Hit{Source: api.Source{ID: id, Start: start, End: start + len(text)}, Text: text}
	}
	var texts []string
	for i, p := range Pack([]api.Hit{
		hit("a", 0, "one two three"), hit("a", 4, "two three four"), hit("b", 0, "one two three"), hit("c", 0, strings.Repeat("long ", 100)), hit("a", 40, "five"),
	}, 100) {
		require.Equal(t, i+1, p.Number)
		texts = append(texts, p.Text)
	}
	require.Equal(t, []string{"one two three", "five"}, texts)
}

func TestAPassageKeepsItsHeadingsAndItsTablesHeader(t *testing.T) {
	row := api.Hit{Source: api.Source{Title: "Plans"}, Headings: []string{"Plans", "Limits"}, TableHeader: "| plan | seats |", Text: "| team | 25 |"}
	require.Equal(t, "Plans > Limits\n| plan | seats |", Pack([]api.Hit{row}, 100)[0].Heading)
}

func TestCitationsAreNotReadFromCode(t *testing.T) {
	require.Equal(t, []int{1, 2, 3, 12}, citations("Yes [2][1], and [3, 12; 1]: `argv[0]`\n```\nrow[7]\n```"))
}
