package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/printable"
	"github.com/braid/braid/tracing"
)

// An Acknowledgement answers a put or a delete, as JetStream's does.
type Acknowledgement struct {
	// Sequence is for a request's "after", or for a status.
	Sequence uint64 `json:"seq"`
}

// A CollectionList names the collections.
type CollectionList struct {
	Collections []string `json:"collections"`
}

var errNotReady = api.Errorf(api.Unavailable, "this worker is starting or stopping")

func (c Config) listCollections(w http.ResponseWriter, r *http.Request) {
	if c.Conn() == nil {
		writeError(w, errNotReady)
	} else if names, err := c.Collections(r.Context()); err != nil {
		writeError(w, err)
	} else {
		writeValue(w, CollectionList{names})
	}
}

// relay passes a body on as it came, so that it gets the answer that it would get over NATS.
func (c Config) relay(w http.ResponseWriter, r *http.Request) {
	op := api.Operation(r.PathValue("operation"))
	if r.Method != http.MethodPost || !slices.ContainsFunc(routes, func(known route) bool { return known.op == op }) {
		refuseRoute(w, r)
		return
	}
	reply, err := c.call(tracing.Extract(r.Context(), r.Header), op, r, http.MaxBytesReader(w, r.Body, api.MaxPutBytes))
	if err != nil {
		writeError(w, err)
		return
	}
	write(w, http.StatusOK, reply)
}

func (c Config) call(ctx context.Context, op api.Operation, r *http.Request, limited io.Reader) ([]byte, error) {
	nc := c.Conn()
	if nc == nil {
		return nil, errNotReady
	}
	collection, err := client.New(nc, r.PathValue("collection"))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(limited)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.BadRequestf("the body is larger than the limit of %d MiB", api.MaxPutBytes>>20)
	} else if err != nil {
		return nil, api.BadRequestf("the body cannot be read: %v", err)
	}
	var ack Acknowledgement
	switch op {
	case api.OpPut:
		ack.Sequence, err = collection.PutFile(ctx, r.Header.Get(api.HeaderID), contentType(r), body)
	case api.OpDelete:
		var id string
		if id, err = api.DecodeDelete(body); err == nil {
			ack.Sequence, err = collection.Delete(ctx, id)
		}
	default:
		return collection.Request(ctx, op, body)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(ack)
}

// contentType passes over the type that curl gives any body.
func contentType(r *http.Request) string {
	given := r.Header.Get(api.HeaderContentType)
	if mediaType, _, _ := mime.ParseMediaType(given); mediaType == "application/x-www-form-urlencoded" {
		return ""
	}
	return given
}

func refuseRoute(w http.ResponseWriter, r *http.Request) {
	writeError(w, api.Errorf(api.NotFound, "there is no %s %s; /openapi.json lists the routes", r.Method, api.Quote(r.URL.Path)))
}

func writeError(w http.ResponseWriter, err error) {
	failure := &api.Error{Code: api.CodeOf(err), Message: err.Error()}
	body, _ := json.Marshal(api.ErrorReply{Error: failure}, jsontext.AllowInvalidUTF8(true)) // two strings always encode
	write(w, failure.Code.Status(), body)
}

func writeValue(w http.ResponseWriter, value any) {
	if body, err := json.Marshal(value); err != nil {
		writeError(w, err)
	} else {
		write(w, http.StatusOK, body)
	}
}

// write makes JSON safe for the terminal that curl prints it to.
func write(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(printable.JSON(body), '\n')) // the caller may have left
}
