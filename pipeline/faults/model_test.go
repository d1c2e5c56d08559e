package faults_test

import (
	"fmt"
	"strings"
	"sync"

	"github.com/braid/braid/api"
)

// A version is a write to a document, numbered in the order of sending. Its
// contents follow from its id and number, so any hit can be checked by itself.
type version struct {
	id      string
	number  int
	deleted bool
}

func (v version) team() string { return []string{"red", "blue", "green"}[v.number%3] }

func (v version) chunks() int { return 1 + v.number%4 }

func (v version) document() api.Document {
	var text strings.Builder
	for part := range v.chunks() {
		fmt.Fprintf(&text, "# Part\n%s common %s version%d part%d\n", []string{"slow", "quick"}[min(v.number%5, 1)], v.id, v.number, part)
	}
	return api.Document{ID: v.id, Text: text.String(), Metadata: must(api.NewMetadata(map[string]any{"team": v.team(), "version": v.number}))}
}

// A model is what the cluster has promised. Each document has one writer, which sends a write until it is acknowledged.
type model struct {
	mu      sync.Mutex
	history map[string][]version // by id; the last may not be acknowledged yet
}

func (m *model) next(id string, deleted bool) version {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := version{id: id, number: len(m.history[id]), deleted: deleted}
	m.history[id] = append(m.history[id], v)
	return v
}

// verify checks a reply against what must hold of any, and returns the version of each document in it.
func (m *model) verify(reply api.Reply, team string) (map[string]version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := map[string]version{}
	for _, hit := range reply.Hits {
		number := int(hit.Metadata.Fields()[1].Value.Number)
		if number >= len(m.history[hit.ID]) {
			return nil, fmt.Errorf("%s has version %d, which was never sent", hit.ID, number)
		}
		v := m.history[hit.ID][number]
		switch text := v.document().Text; {
		case v.deleted || hit.End > len(text) || text[hit.Start:hit.End] != hit.Text:
			return nil, fmt.Errorf("%v does not hold %q", v, hit.Text)
		case seen[hit.ID] != version{} && seen[hit.ID] != v:
			return nil, fmt.Errorf("one reply mixes %v and %v", seen[hit.ID], v)
		case team != "" && v.team() != team:
			return nil, fmt.Errorf("the filter for %s let %v through", team, v)
		}
		seen[hit.ID] = v
	}
	return seen, nil
}

// isCurrent checks that a reply to a search for a document shows exactly its latest version.
func (m *model) isCurrent(reply api.Reply, latest version) error {
	seen, err := m.verify(reply, "")
	got, found := seen[latest.id]
	switch {
	case err != nil:
		return err
	case latest.deleted && found:
		return fmt.Errorf("%v was revived as %v", latest, got)
	case !latest.deleted && (got != latest || len(reply.Hits) != latest.chunks()):
		return fmt.Errorf("%v was lost: there are %d chunks of %v", latest, len(reply.Hits), got)
	}
	return nil
}
