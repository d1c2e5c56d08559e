package admin

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// A backup is a gzipped tar file. Its entries, in order, have these names:
//
//	manifest                 once, as JSON
//	write, then its body     for each write that was waiting or had failed
//	collection, then records for each collection; a record is as its log stores it
const (
	manifestEntry, writeEntry, bodyEntry = "manifest", "write", "body"
	collectionEntry, recordEntry         = "collection", "record"
)

type manifest struct {
	Format   int                     `json:"format"`
	Epoch    int64                   `json:"epoch"`
	Required map[string][]string     `json:"required"`
	Defaults map[string]api.Defaults `json:"defaults,omitempty"`
}

// Counts says how much a backup holds.
type Counts struct{ Collections, Documents, Writes int }

// A tally counts each document once. A backup holds one again if it was replaced while it was read.
type tally struct {
	Counts
	live map[string]bool // in the current collection, by id
}

func (t *tally) startCollection() {
	t.Collections++
	t.live = map[string]bool{}
}

func (t *tally) count(record *streams.Record) {
	if t.live[record.ID] {
		t.Documents--
	}
	if t.live[record.ID] = !record.Deleted; !record.Deleted {
		t.Documents++
	}
}

// Backup writes every collection, or only the one named, while workers go on. It
// reads in the order in which a write moves, so it holds each that was acknowledged before it began.
func Backup(ctx context.Context, s *streams.Streams, only string, to io.Writer) (Counts, error) {
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // a valid level
	b := backup{streams: s, only: only, archive: tar.NewWriter(zipped)}
	err := b.run(ctx)
	return b.Counts, errors.Join(err, b.archive.Close(), zipped.Close())
}

type backup struct {
	tally
	streams *streams.Streams
	only    string
	archive *tar.Writer
}

func (b *backup) wants(collection string) bool { return b.only == "" || b.only == collection }

// wanted returns the entries of the collections that the backup is for.
func wanted[T any](b *backup, byCollection map[string]T) map[string]T {
	kept := maps.Clone(byCollection)
	maps.DeleteFunc(kept, func(name string, _ T) bool { return !b.wants(name) })
	return kept
}

func (b *backup) run(ctx context.Context) error {
	catalog, err := b.streams.Catalog(ctx, nil)
	if err != nil {
		return err
	}
	end, err := b.streams.Inbox.End(ctx)
	if err != nil {
		return err
	}
	m := manifest{Format: streams.Format, Epoch: end.Epoch, Required: wanted(b, catalog.Required), Defaults: wanted(b, catalog.Defaults)}
	if err := b.addJSON(manifestEntry, m); err != nil {
		return err
	}
	if err := b.addWrites(ctx, end); err != nil {
		return err
	}
	if catalog, err = b.streams.Catalog(ctx, catalog); err != nil { // a write may have made a collection since
		return err
	}
	for _, c := range slices.DeleteFunc(catalog.Collections, func(c streams.Collection) bool { return !b.wants(c.Name) }) {
		if err := b.addCollection(ctx, c); err != nil {
			return fmt.Errorf("collection %q: %w", c.Name, err)
		}
	}
	return nil
}

func (b *backup) addWrites(ctx context.Context, end streams.Order) error {
	for write, err := range b.streams.Inbox.Waiting(ctx, ">", end.Epoch, 0) {
		if err != nil {
			return err
		}
		if write.Place.Sequence > end.Sequence {
			break
		}
		if err := b.addWrite(ctx, write, false); err != nil {
			return err
		}
	}
	for failure, err := range b.streams.Failures.All(ctx, b.only, 0) {
		if err == nil {
			failure.Write.Body, err = b.streams.Failures.Body(ctx, failure)
		}
		if err == nil {
			err = b.addWrite(ctx, failure.Write, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *backup) addWrite(ctx context.Context, write streams.Write, failed bool) error {
	if !b.wants(write.Collection) || api.ValidateCollection(write.Collection) != nil {
		return nil
	}
	if write.Object != "" {
		upload, err := b.streams.Upload(ctx, write)
		if err == nil {
			write.Body, err = upload.Read(ctx)
		}
		switch {
		case err == nil:
			write.Object = ""
		case !failed:
			// An upload goes once its write is committed, and the log is read later.
			if waiting, readErr := b.streams.Inbox.Holds(ctx, write.Collection, write.Place.Sequence); !waiting {
				return readErr
			}
		}
		if err != nil && api.CodeOf(err) != api.BadRequest {
			return err
		}
	}
	b.Writes++
	return errors.Join(b.addJSON(writeEntry, write), b.add(bodyEntry, write.Body))
}

func (b *backup) addCollection(ctx context.Context, c streams.Collection) error {
	log, err := b.streams.Log(ctx, c)
	if err != nil {
		return err
	}
	b.startCollection()
	if err := b.addJSON(collectionEntry, c); err != nil {
		return err
	}
	return log.Replay(ctx, func(entry streams.Entry) error {
		data, err := entry.Encode()
		if err != nil {
			return err
		}
		b.count(entry.Record)
		return b.add(recordEntry, data)
	})
}

func (b *backup) addJSON(name string, v any) error {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return b.add(name, data)
}

func (b *backup) add(name string, data []byte) error {
	err := b.archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600, ModTime: time.Now()})
	if err == nil {
		_, err = b.archive.Write(data)
	}
	return err
}
