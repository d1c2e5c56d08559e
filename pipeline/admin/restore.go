package admin

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// Restore adds a backup's collections, which must not exist, and sends its
// waiting and failed writes again. It reads the whole file before it changes
// anything, and a collection appears only when it is complete.
//
// Restored writes keep their order among themselves, but move to epochs below
// the first, so whatever is written afterwards wins.
func Restore(ctx context.Context, s *streams.Streams, from io.ReadSeeker) (Counts, error) {
	r := restore{streams: s}
	for _, pass := range []func(context.Context, string, []byte) error{r.inspect, r.load, r.resend} {
		if err := readBackup(ctx, from, pass); err != nil {
			return r.Counts, errors.Join(err, r.abandon(ctx))
		}
		if err := r.finish(ctx); err != nil {
			return r.Counts, errors.Join(err, r.abandon(ctx))
		}
	}
	return r.Counts, nil
}

type restore struct {
	tally
	streams  *streams.Streams
	manifest manifest
	write    streams.Write // whose body comes next
	log      *streams.Log  // that is being filled
	commits  *errgroup.Group
}

func readBackup(ctx context.Context, from io.ReadSeeker, visit func(ctx context.Context, name string, data []byte) error) error {
	if _, err := from.Seek(0, io.SeekStart); err != nil {
		return err
	}
	zipped, err := gzip.NewReader(from)
	for archive := tar.NewReader(zipped); err == nil; {
		var header *tar.Header
		var data []byte
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, zipped); err == nil { // reaches the checksum
				return nil
			}
		}
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(archive, 8<<30))
		}
		if err == nil {
			if err := visit(ctx, header.Name, data); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("the file is not a whole braid backup: %w", err)
}

func (r *restore) inspect(ctx context.Context, name string, data []byte) error {
	if name == manifestEntry {
		if err := json.Unmarshal(data, &r.manifest); err != nil {
			return err
		}
	}
	if r.manifest.Format != streams.Format {
		return fmt.Errorf("%w: the backup has format %d, and this braid reads format %d", streams.ErrFormat, r.manifest.Format, streams.Format)
	}
	if name != collectionEntry {
		return nil
	}
	var c streams.Collection
	if err := json.Unmarshal(data, &c); err != nil {
		return err
	}
	_, err := r.streams.Collection(ctx, c.Name)
	switch {
	case err == nil:
		return fmt.Errorf("collection %q exists; drop it first", c.Name)
	case api.CodeOf(err) == api.NotFound:
		return nil
	}
	return err
}

func (r *restore) load(ctx context.Context, name string, data []byte) (err error) {
	switch name {
	case manifestEntry: // the rules come before the documents that they protect
		for collection, defaults := range r.manifest.Defaults {
			err = errors.Join(err, r.streams.SetDefaults(ctx, collection, defaults))
		}
		for collection, fields := range r.manifest.Required {
			err = errors.Join(err, r.streams.Require(ctx, collection, fields))
		}
	case collectionEntry:
		var c streams.Collection
		if err := errors.Join(r.finish(ctx), json.Unmarshal(data, &c)); err != nil {
			return err
		}
		r.startCollection()
		r.commits = &errgroup.Group{}
		r.commits.SetLimit(16)
		r.log, err = r.streams.Prepare(ctx, c)
	case recordEntry:
		if r.log == nil {
			return errors.New("the backup has a record outside any collection")
		}
		record, err := streams.DecodeRecord(data, r.log.Collection.Model.Dimensions)
		if err != nil {
			return err
		}
		record.Order.Epoch -= r.manifest.Epoch
		r.count(record)
		log := r.log
		r.commits.Go(func() error { return log.Commit(ctx, streams.Change{Record: record}) })
	}
	return err
}

// finish makes the collection that was being filled appear.
func (r *restore) finish(ctx context.Context) error {
	if r.log == nil {
		return nil
	}
	if err := r.commits.Wait(); err != nil {
		return err
	}
	log := r.log
	r.log = nil // from here on it may be in the catalog, and must not be abandoned
	made, err := r.streams.Announce(ctx, log)
	if err == nil && made.Generation != log.Collection.Generation {
		err = fmt.Errorf("a put created collection %q during the restore; stop its producers, and drop it", made.Name)
	}
	return err
}

func (r *restore) abandon(ctx context.Context) error {
	if r.log == nil {
		return nil
	}
	_ = r.commits.Wait() // their errors follow from the first
	return r.streams.Discard(context.WithoutCancel(ctx), r.log.Collection)
}

func (r *restore) resend(ctx context.Context, name string, data []byte) error {
	switch name {
	case writeEntry:
		r.write = streams.Write{}
		return json.Unmarshal(data, &r.write)
	case bodyEntry:
		r.Writes++
		r.write.Body = data
		r.write.Order.Epoch -= r.manifest.Epoch
		_, err := r.streams.Resend(ctx, r.write)
		return err
	}
	return nil
}
