package replica

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
)

func TestASummaryIsStoredWholeAndNoPartOfOneIsTaken(t *testing.T) {
	metadata, err := api.NewMetadata(map[string]any{"team": "billing"})
	require.NoError(t, err)
	written := api.Summary{ID: "é", Title: "T", Metadata: metadata, Hash: api.HashOf(""), Chunks: 300, Sequence: 1 << 40, Format: api.PlainText, Source: "/a"}
	for field, value := range reflect.ValueOf(written).Fields() {
		require.False(t, value.IsZero(), "the test needs a value for %s", field.Name)
	}
	data := encodeSummary(written)
	var read api.Summary
	require.NoError(t, decodeSummary(data, &read))
	require.Equal(t, written, read)
	for cut := range data {
		require.Error(t, decodeSummary(data[:cut], &read))
	}
}
