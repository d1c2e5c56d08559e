package query

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

func (s *Service) get(ctx context.Context, collection string, r api.GetRequest) ([]byte, error) {
	v, err := s.open(ctx, collection, true)
	if err != nil {
		return nil, err
	}
	v.Release() // the text comes from the log
	entry, err := v.replica.Log.Latest(ctx, r.ID)
	switch {
	case err != nil:
		return nil, err
	case entry.Record == nil || entry.Deleted || !r.Filter.Match(entry.Metadata):
		return nil, api.Errorf(api.NotFound, "collection %q has no document %s", collection, api.Quote(r.ID))
	case r.Offset > len(entry.Text) || r.Offset < len(entry.Text) && !utf8.RuneStart(entry.Text[r.Offset]):
		return nil, api.BadRequestf(`field "offset": %d is not the start of a character in the text's %d bytes`, r.Offset, len(entry.Text))
	}
	return encodePart(s, entry.Text, r.Offset, func(part string, next int) any {
		reply := api.GetReply{Summary: entry.Summary(), Text: part, NextOffset: next}
		for i, chunk := range entry.Chunks {
			if r.Places && chunk.Start >= r.Offset && (chunk.Start < next || next == 0) {
				reply.Places = append(reply.Places, api.ChunkPlace{Chunk: i, Start: chunk.Start, End: chunk.End, Headings: chunk.Headings})
			}
		}
		return reply
	})
}

// encodePart encodes a reply around as much of a text, from an offset, as fits. next is 0 at the text's end.
func encodePart[T string | []byte](s *Service, text T, offset int, reply func(part T, next int) any) ([]byte, error) {
	return s.encodePage(min(len(text)-offset, int(s.nc.MaxPayload())*7/8), func(n int) any {
		end := offset + n
		for extra := 1; extra < utf8.UTFMax && end < len(text) && !utf8.RuneStart(text[end]); extra++ {
			end++
		}
		if end == len(text) {
			return reply(text[offset:], 0)
		}
		return reply(text[offset:end], end)
	})
}

func (s *Service) list(ctx context.Context, collection string, r api.ListRequest) ([]byte, error) {
	v, err := s.open(ctx, collection, true)
	if err != nil {
		return nil, err
	}
	defer v.Release()
	limit := cmp.Or(r.Limit, api.DefaultPageSize)
	var found []api.Summary // one more than a page shows that another follows
	for _, doc := range v.After(r.Cursor) {
		if r.Filter.Match(doc.Metadata) {
			if found = append(found, doc.Summary); len(found) > limit {
				break
			}
		}
	}
	return s.encodePage(min(limit, len(found)), func(n int) any {
		reply := api.ListReply{Documents: found[:n]}
		if n < len(found) {
			reply.NextCursor = found[n-1].ID
		}
		return reply
	})
}

func (s *Service) failures(ctx context.Context, collection string, r api.FailuresRequest) ([]byte, error) {
	limit := cmp.Or(r.Limit, api.DefaultPageSize)
	var reports []api.Failure
	var cursors []uint64
	for failure, err := range s.Streams.Failures.All(ctx, collection, r.Cursor) {
		if err != nil {
			return nil, err
		}
		if reports, cursors = append(reports, *s.report(failure)), append(cursors, failure.Cursor()); len(reports) > limit {
			break
		}
	}
	return s.encodePage(min(limit, len(reports)), func(n int) any {
		reply := api.FailuresReply{Failures: reports[:n]}
		if n < len(reports) {
			reply.NextCursor = cursors[n-1]
		}
		return reply
	})
}

func (s *Service) failure(ctx context.Context, collection string, r api.FailureRequest) ([]byte, error) {
	end, err := s.Streams.Inbox.End(ctx)
	if err != nil {
		return nil, err
	}
	failure, err := s.Streams.Failures.OfWrite(ctx, collection, streams.Order{Epoch: end.Epoch, Sequence: r.Sequence})
	if err != nil {
		return nil, err
	}
	if failure == nil {
		return nil, api.Errorf(api.NotFound, "collection %s has no failed write with sequence %d", api.Quote(collection), r.Sequence)
	}
	body, err := s.Streams.Failures.Body(ctx, failure)
	if err != nil {
		return nil, err
	}
	if r.Offset > len(body) {
		return nil, api.BadRequestf(`field "offset": %d is past the body's %d bytes`, r.Offset, len(body))
	}
	return encodePart(s, body, r.Offset, func(part []byte, next int) any {
		reply := api.FailureReply{Failure: *failure.Report(), ContentType: failure.Write.ContentType, NextOffset: next}
		if utf8.Valid(part) {
			reply.Body = string(part)
		} else {
			reply.BodyBase64 = part
		}
		return reply
	})
}
