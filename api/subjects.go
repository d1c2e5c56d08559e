// Package api holds braid's wire protocol: its subjects, message types, limits
// and filter language. Workers and clients share it, so both validate alike.
package api

import (
	"regexp"
	"strings"
)

// InboxStream is the JetStream stream that takes puts and deletes.
const InboxStream = "BRAID_INBOX"

// DefaultCollection is the collection that the command line uses unless told otherwise.
const DefaultCollection = "default"

// An Operation is the last token of a subject, braid.COLLECTION.OPERATION.
type Operation string

// The operations. OpPut and OpDelete are JetStream publishes, OpFailed is an
// event, and the rest are requests.
const (
	OpPut      Operation = "put"
	OpDelete   Operation = "delete"
	OpFailed   Operation = "failed"
	OpQuery    Operation = "query"
	OpWhy      Operation = "why"
	OpAsk      Operation = "ask"
	OpGet      Operation = "get"
	OpList     Operation = "list"
	OpStatus   Operation = "status"
	OpFeedback Operation = "feedback"
	OpQueries  Operation = "queries"
	OpFailures Operation = "failures"
	OpFailure  Operation = "failure"
)

// Headers of a put.
const (
	// HeaderID is the id of a document that is sent as a file's bytes.
	HeaderID = "Braid-Id"
	// HeaderContentType is the media type of the body.
	HeaderContentType = "Content-Type"
	// HeaderObject names an object in [UploadBucket] that stands in for the body.
	HeaderObject = "Braid-Object"
)

// Subject returns the subject of an operation on a collection.
func Subject(collection string, op Operation) string {
	return "braid." + collection + "." + string(op)
}

// SplitSubject undoes [Subject].
func SplitSubject(subject string) (collection string, op Operation) {
	collection, last, _ := strings.Cut(strings.TrimPrefix(subject, "braid."), ".")
	return collection, Operation(last)
}

// InboxPrefix is the reply prefix for a client that is confined to one collection.
func InboxPrefix(collection string) string { return "braid." + collection + ".inbox" }

// UploadBucket is the object store that takes a collection's large puts.
func UploadBucket(collection string) string { return "braid-uploads-" + collection }

// CollectionPattern is what the name of a collection must match.
const CollectionPattern = `^[A-Za-z0-9_-]{1,64}$`

var collectionName = regexp.MustCompile(CollectionPattern)

// ValidateCollection refuses a name that could change the shape of a subject or a path.
func ValidateCollection(name string) error {
	if !collectionName.MatchString(name) {
		return BadRequestf("collection %s: a name is 1 to 64 of the characters A-Z a-z 0-9 _ -", Quote(name))
	}
	return nil
}
