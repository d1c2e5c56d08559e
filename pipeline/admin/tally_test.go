package admin

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/pipeline/streams"
)

func TestADocumentThatChangedDuringABackupCountsAsItsLastRecord(t *testing.T) {
	var counted tally
	for range 2 {
		counted.startCollection()
		for _, record := range []*streams.Record{{ID: "twice"}, {ID: "gone"}, {ID: "back", Deleted: true}, {ID: "twice"}, {ID: "gone", Deleted: true}, {ID: "back"}} {
			counted.count(record)
		}
	}
	require.Equal(t, Counts{Collections: 2, Documents: 4}, counted.Counts)
}
