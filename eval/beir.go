package eval

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
	"github.com/braid/braid/loader"
)

// CorpusPath returns the file of a BEIR folder's documents.
func CorpusPath(folder string) string { return filepath.Join(folder, "corpus.jsonl") }

// readBEIR returns the queries of a BEIR folder that qrels/test.tsv judges, in the order of their file.
func readBEIR(folder string) ([]Query, error) {
	qrels := filepath.Join(folder, "qrels", "test.tsv")
	judged, err := readJudgments(qrels)
	if err != nil {
		return nil, err
	}
	var queries []Query
	err = eachLine(filepath.Join(folder, "queries.jsonl"), func(line []byte) error {
		var fields struct {
			Text  string `json:"text"`
			Class string `json:"class"`
		}
		if err := json.Unmarshal(line, &fields); err != nil {
			return err
		}
		id := api.PeekID(line, "")
		if id == "" {
			return errors.New(`field "_id" is missing`)
		}
		if judged[id] == nil {
			return nil
		}
		queries = append(queries, Query{ID: id, Text: fields.Text, Class: fields.Class, Judged: judged[id]})
		delete(judged, id)
		if strings.TrimSpace(fields.Text) == "" {
			return errors.New(`field "text" is missing or empty`)
		}
		return nil
	})
	if err == nil && len(judged) > 0 {
		err = fmt.Errorf("%s judges query %s, which queries.jsonl lacks", qrels, api.Quote(slices.Min(slices.Collect(maps.Keys(judged)))))
	}
	return queries, err
}

func eachLine(path string, read func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; a BEIR folder holds corpus.jsonl, queries.jsonl and qrels/test.tsv", err)
	}
	defer file.Close()
	for line, err := range loader.Lines(loader.Text(file)) {
		if err == nil {
			err = read(line.Data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, line.Explain(err))
		}
	}
	return nil
}
