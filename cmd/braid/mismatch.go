package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braid/braid/api"
	"github.com/braid/braid/embedder"
)

// creationFlags are those, besides --embedder, that only a new collection can take.
var creationFlags = []string{"language", "precision", "query-prefix", "document-prefix", "chunk-size", "chunk-overlap"}

// checkFlags refuses a flag that the collection or its worker would not honour. A guest's worker is another process.
func (a *app) checkFlags(status api.StatusReply, p purpose, guest bool) error {
	if guest && !status.Exists && p >= writing && slices.ContainsFunc(creationFlags, a.flags.Changed) {
		return fmt.Errorf(`the running worker would create %q with its own settings; make it first with "braid collections create" and these flags`, a.collection)
	}
	err := a.checkSettings(status)
	if guest {
		err = errors.Join(err, a.checkWorker("reranker", status.Reranker, "rerank"), a.checkWorker("llm", status.LLM, "budget"))
	}
	return err
}

// checkWorker compares one of the worker's models, for the commands that may use it: those with the flag usedWith.
func (a *app) checkWorker(flag, has, usedWith string) error {
	has = cmp.Or(has, embedder.NoneName)
	if wants := a.flags.Lookup(flag); a.flags.Lookup(usedWith) != nil && wants.Changed && wants.Value.String() != has {
		return fmt.Errorf("the running worker has --%s %q, not %q; restart it with that flag, or leave the flag out", flag, has, wants.Value)
	}
	return nil
}

func (a *app) checkSettings(status api.StatusReply) (err error) {
	s := status.Settings
	has, wants := s.Embedder, a.newShelf().DefaultName()
	if _, revision, _ := strings.Cut(a.model.Model, "@"); has == wants && len(revision) == len(s.Revision) && revision != s.Revision {
		has, wants = has+"@"+s.Revision, a.model.Model
	}
	mismatch := func(flag, has, wants string) error {
		switch {
		case !a.flags.Changed(flag) || has == wants:
			return nil
		case !status.Exists:
			return fmt.Errorf("the running worker creates collections with --%s %q, not %q; make this one with: braid collections create", flag, has, wants)
		}
		return fmt.Errorf("collection %q was built with --%s %q, not %q; leave the flag out, or use another --collection", a.collection, flag, has, wants)
	}
	if err := mismatch("embedder", has, wants); err != nil || !status.Exists {
		return err
	}
	for flag, has := range map[string]string{
		"language": s.Language, "precision": s.Precision, "query-prefix": s.QueryPrefix, "document-prefix": s.DocumentPrefix,
		"chunk-size": strconv.Itoa(s.ChunkSize), "chunk-overlap": strconv.Itoa(s.ChunkOverlap),
	} {
		err = errors.Join(err, mismatch(flag, has, a.flags.Lookup(flag).Value.String()))
	}
	return err
}
