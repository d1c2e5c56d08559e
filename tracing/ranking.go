package tracing

import (
	"strconv"
	"sync"

	oi "github.com/Arize-ai/openinference/go/openinference-semantic-conventions"
	"go.opentelemetry.io/otel/attribute"

	"github.com/braid/braid/api"
)

// passagesShown is how many of a ranking's candidates carry their text.
const passagesShown = 10

// A Candidate is an entry of a ranking.
type Candidate struct {
	ID    string
	Chunk int
	Score float64
	// KeywordRank and VectorRank are zero where the side did not return it, and in the sides' own lists.
	KeywordRank, VectorRank int
}

// A Ranking is a list of candidates. Its methods are called only if the span is recorded.
type Ranking interface {
	Len() int
	At(i int) Candidate
	Text(i int) string
}

// A List is the place in a span where a ranking goes.
type List struct {
	summary attribute.Key
	keys    func() []documentKeys // by position
}

type documentKeys struct{ id, score, metadata, content attribute.Key }

// The lists.
var (
	Retrieved    = newList(oi.RetrievalDocuments, "braid.ranking")
	RerankInput  = newList(oi.RerankerInputDocuments, "braid.ranking.before")
	RerankOutput = newList(oi.RerankerOutputDocuments, "braid.ranking")
)

func newList(prefix string, summary attribute.Key) List {
	return List{summary, sync.OnceValue(func() []documentKeys {
		keys := make([]documentKeys, 2*api.MaxCandidates)
		for i := range keys {
			at := attribute.Key(prefix + "." + strconv.Itoa(i) + ".")
			keys[i] = documentKeys{at + oi.DocumentID, at + oi.DocumentScore, at + oi.DocumentMetadata, at + oi.DocumentContent}
		}
		return keys
	})}
}

// Record writes a whole ranking twice: as OpenInference's documents, which Phoenix
// shows, and as lines of text in one attribute, for viewers such as Jaeger.
func (s Span) Record(list List, ranking Ranking) {
	if !s.IsRecording() {
		return
	}
	n, keys := ranking.Len(), list.keys()
	attributes, lines, metadata := s.newBatch(), make([]byte, 0, 64*n), make([]byte, 0, 64)
	for i := range n {
		c := ranking.At(i)
		lines, metadata = c.appendLine(lines, i+1), c.appendMetadata(metadata[:0], i+1)
		attributes.addText(keys[i].id, c.ID)
		attributes.addNumber(keys[i].score, c.Score)
		attributes.addText(keys[i].metadata, string(metadata))
		if s.content && i < passagesShown {
			attributes.addText(keys[i].content, clip(ranking.Text(i)))
		}
	}
	attributes.addText(list.summary, string(lines))
	attributes.setOn(s, list.summary)
}

// Summarize writes a ranking as lines of text alone.
func (s Span) Summarize(ranking Ranking) {
	if !s.IsRecording() {
		return
	}
	var lines []byte
	for i := range ranking.Len() {
		lines = ranking.At(i).appendLine(lines, i+1)
	}
	s.SetAttributes(Retrieved.summary.String(string(lines)), attribute.String(oi.OutputValue, string(lines)))
}

// appendLine writes: 2. kb/42#3 0.8125 keyword=1 vector=7
func (c Candidate) appendLine(b []byte, rank int) []byte {
	b = append(append(appendCount(b, "", rank), ". "...), c.ID...)
	b = strconv.AppendFloat(append(strconv.AppendInt(append(b, '#'), int64(c.Chunk), 10), ' '), c.Score, 'f', 4, 64)
	return append(appendCount(appendCount(b, " keyword=", c.KeywordRank), " vector=", c.VectorRank), '\n')
}

func (c Candidate) appendMetadata(b []byte, rank int) []byte {
	b = strconv.AppendInt(append(appendCount(b, `{"rank":`, rank), `,"chunk":`...), int64(c.Chunk), 10)
	return append(appendCount(appendCount(b, `,"keyword_rank":`, c.KeywordRank), `,"vector_rank":`, c.VectorRank), '}')
}

// appendCount writes a label and a number, unless that is zero.
func appendCount(b []byte, label string, n int) []byte {
	if n == 0 {
		return b
	}
	return strconv.AppendInt(append(b, label...), int64(n), 10)
}
