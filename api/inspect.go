package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"time"
)

// DefaultPageSize is the number of entries that a listing returns unless asked for another.
const DefaultPageSize = 100

// A Summary describes a stored document without its text.
type Summary struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Metadata Metadata `json:"metadata"`
	// Hash is the SHA-256 of the text, in hex.
	Hash   string `json:"hash"`
	Chunks int    `json:"chunks"`
	// Sequence is that of the put that wrote this version.
	Sequence uint64 `json:"sequence"`
	Format   Format `json:"format"`
	Source   string `json:"source,omitempty"`
}

// HashOf returns the [Summary.Hash] of a text.
func HashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Describes reports whether putting a document would change nothing. It cannot tell for one with its own chunks.
func (s Summary) Describes(d Document) bool {
	return d.Chunks == nil && d.Vector == nil && s.Title == d.Title && s.Source == d.Source && s.Format == cmp.Or(d.Format, Markdown) &&
		s.Metadata.equals(d.Metadata) && s.Hash == HashOf(d.Text)
}

// A GetRequest asks for a document, from a byte offset of its text.
type GetRequest struct {
	ID     string `json:"id"`
	Offset int    `json:"offset,omitzero"`
	// Places asks where the chunks lie.
	Places bool   `json:"places,omitzero"`
	Filter Filter `json:"filter,omitzero"`
	Wait
}

// Validate checks the request.
func (r GetRequest) Validate() error {
	return cmp.Or(ValidateID(r.ID), inRange("offset", r.Offset, 0, math.MaxInt32), r.Wait.Validate())
}

// A GetReply holds a document, or as much of its text as one message takes.
type GetReply struct {
	Summary
	Text string `json:"text"`
	// Places holds the chunks that start in this part of the text.
	Places []ChunkPlace `json:"places,omitempty"`
	// NextOffset is where the rest of the text starts, and zero after the last part.
	NextOffset int `json:"next_offset,omitzero"`
}

// A ChunkPlace is a chunk's place in its document's text.
type ChunkPlace struct {
	Chunk    int      `json:"chunk"`
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Headings []string `json:"headings"`
}

// A ListRequest asks for a page of documents, in the byte order of their ids.
type ListRequest struct {
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitzero"`
	Filter Filter `json:"filter,omitzero"`
	Wait
}

// Validate checks the request.
func (r ListRequest) Validate() error {
	return cmp.Or(inRange("limit", r.Limit, 0, MaxLimit), r.Wait.Validate())
}

// A ListReply is a page of documents. The last page has no NextCursor.
type ListReply struct {
	Documents  []Summary `json:"documents"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

// A StatusRequest asks about a collection and, given an ID or a Sequence, about one document or write.
type StatusRequest struct {
	ID       string `json:"id,omitempty"`
	Sequence uint64 `json:"sequence,omitzero"`
	Filter   Filter `json:"filter,omitzero"`
	Wait
}

// Validate checks the request.
func (r StatusRequest) Validate() error {
	if r.ID != "" && r.Sequence != 0 {
		return BadRequestf(`fields "id" and "sequence" exclude each other`)
	}
	return r.Wait.Validate()
}

// A State is the fate of a write, or of the latest write to a document.
type State string

// The states.
const (
	Pending State = "pending" // acknowledged, and not processed yet
	Failed  State = "failed"  // given up; an older version may still be served
	Done    State = "done"    // of a write: searchable, or replaced by a later write
	Indexed State = "indexed" // of a document: searchable
	Deleted State = "deleted"
	Unknown State = "unknown" // never received
)

// A StatusReply describes a collection.
type StatusReply struct {
	Collection string `json:"collection"`
	// Exists is false until a worker has taken the collection's first put.
	Exists   bool     `json:"exists"`
	Settings Settings `json:"settings"`
	Defaults Defaults `json:"defaults"`
	// Standby holds the settings of a migration's other generation.
	Standby *Settings `json:"standby,omitzero"`
	// Experiment is the one that is running.
	Experiment *Experiment `json:"experiment,omitzero"`
	Documents  int         `json:"documents"`
	Chunks     int         `json:"chunks"`
	Pending    int         `json:"pending"`
	Failed     int         `json:"failed"`
	// Reranker and LLM name those of the worker that answered, if it has them.
	Reranker string `json:"reranker,omitempty"`
	LLM      string `json:"llm,omitempty"`
	// Unconfirmed, on a worker that has a Qdrant, counts the records that Qdrant has yet to confirm.
	Unconfirmed *int `json:"unconfirmed,omitzero"`

	// State is that of the document or write that was asked about.
	State State `json:"state,omitempty"`
	// Document is the version that queries see.
	Document *Summary `json:"document,omitzero"`
	Failure  *Failure `json:"failure,omitzero"`
}

// Settings are fixed when a collection is created. Until then only Embedder is known.
type Settings struct {
	Embedder       string `json:"embedder"`
	Revision       string `json:"revision,omitempty"`
	Precision      string `json:"precision,omitempty"`
	Dimensions     int    `json:"dimensions,omitzero"`
	QueryPrefix    string `json:"query_prefix,omitempty"`
	DocumentPrefix string `json:"document_prefix,omitempty"`
	ChunkSize      int    `json:"chunk_size,omitzero"`
	ChunkOverlap   int    `json:"chunk_overlap,omitzero"`
	Language       string `json:"language,omitempty"`
}

// A Failure is a write that was given up. It is also the body of the failed event.
type Failure struct {
	Sequence  uint64    `json:"sequence"`
	Operation Operation `json:"operation"`
	// ID is empty if the write named no single document.
	ID     string    `json:"id"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	// Object names the upload that holds the body, if the put had one.
	Object string `json:"object,omitempty"`
}

// A FailuresRequest asks for a page of failed writes, oldest first.
type FailuresRequest struct {
	Cursor uint64 `json:"cursor,omitzero"`
	Limit  int    `json:"limit,omitzero"`
	// Filter only meets a collection's requirement; a failure has no metadata to filter.
	Filter Filter `json:"filter,omitzero"`
	Wait
}

// Validate checks the request.
func (r FailuresRequest) Validate() error {
	return cmp.Or(inRange("limit", r.Limit, 0, MaxLimit), r.Wait.Validate())
}

// A FailuresReply is a page of failed writes. The last page has no NextCursor.
type FailuresReply struct {
	Failures   []Failure `json:"failures"`
	NextCursor uint64    `json:"next_cursor,omitzero"`
}

// A FailureRequest asks for one failed write with its body, from a byte offset.
type FailureRequest struct {
	Sequence uint64 `json:"sequence"`
	Offset   int    `json:"offset,omitzero"`
	Wait
}

// Validate checks the request.
func (r FailureRequest) Validate() error {
	if r.Sequence == 0 {
		return BadRequestf(`field "sequence" is missing`)
	}
	return cmp.Or(inRange("offset", r.Offset, 0, math.MaxInt32), r.Wait.Validate())
}

// A FailureReply holds a failed write's body, or as much as one message takes:
// in Body if that part is UTF-8, and else in BodyBase64.
type FailureReply struct {
	Failure
	ContentType string `json:"content_type,omitempty"`
	Body        string `json:"body,omitempty"`
	BodyBase64  []byte `json:"body_base64,omitempty"`
	NextOffset  int    `json:"next_offset,omitzero"`
}
