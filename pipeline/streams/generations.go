package streams

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/braid/braid/api"
)

// SwitchLease is how long a switch may keep a collection's writes waiting. After that a worker takes it for abandoned.
const SwitchLease = 20 * time.Second

// Generations is a collection's entry in the catalog: the generation in use, and perhaps another beside it.
//
// Only the one in use takes commits from ingest workers; the other's log is closed to them. A switch
// closes the first, copies its last records, opens the second, and swaps the two in this one entry.
// Writes wait in the inbox meanwhile, so none can land in a log that is no longer read.
type Generations struct {
	Collection
	// Standby is being built, or if Retired was in use before and is kept for a rollback.
	Standby *Collection `json:"standby,omitzero"`
	Retired bool        `json:"retired,omitzero"`
	// Switching is when a switch began, while one is under way.
	Switching time.Time `json:"switching,omitzero"`

	sequence uint64
}

// Generations reads a collection's entry. The error is [api.NotFound] if there is none.
func (s *Streams) Generations(ctx context.Context, name string) (g Generations, err error) {
	if err := api.ValidateCollection(name); err != nil {
		return g, err
	}
	msg, err := last(ctx, s.catalog, s.subject(collectionEntry, name))
	switch {
	case err != nil:
		return g, fmt.Errorf("read catalog: %w", err)
	case msg == nil:
		return g, api.Errorf(api.NotFound, "collection %q does not exist; its first put creates it", name)
	}
	g.sequence, err = msg.Sequence, json.Unmarshal(msg.Data, &g)
	return g, err
}

// Update stores a changed entry. The error is [ErrConflict] if someone else has changed it since it was read.
func (s *Streams) Update(ctx context.Context, g *Generations) error {
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	sequence, err := swapped(ctx, s.js, &nats.Msg{Subject: s.subject(collectionEntry, g.Name), Data: data}, g.sequence)
	if err == nil {
		g.sequence = sequence
	}
	return err
}

// AbandonSwitch opens the log in use again. It touches the entry first, so that a switch that is only slow can no longer succeed.
func (s *Streams) AbandonSwitch(ctx context.Context, name string) error {
	g, err := s.Generations(ctx, name)
	if err != nil || g.Switching.IsZero() {
		return err
	}
	if err := s.Update(ctx, &g); err != nil {
		return err
	}
	if err := errors.Join(s.SetOpen(ctx, *g.Standby, false), s.SetOpen(ctx, g.Collection, true)); err != nil {
		return err
	}
	g.Switching = time.Time{}
	return s.Update(ctx, &g)
}

func sideDoor(c Collection) string { return "_BRAID.standby." + c.Generation + "." }

// SetOpen opens or closes a generation's log to ingest workers. A closed one listens on other subjects, which only [Log.Aside] uses.
func (s *Streams) SetOpen(ctx context.Context, c Collection, open bool) error {
	stream, err := s.js.Stream(ctx, logConfig(c).Name)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	config.Subjects = []string{sideDoor(c) + "*"}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: sideDoor(c) + "*", Destination: logPrefix(c) + "{{wildcard(1)}}"}
	if open {
		config.Subjects = append(config.Subjects, logPrefix(c)+"*")
	}
	_, err = s.js.UpdateStream(ctx, config)
	return err
}

// Aside returns the log for a migration, whose commits it takes even when it is closed.
func (l *Log) Aside() *Log {
	aside := *l
	aside.door = sideDoor(l.Collection)
	return &aside
}
