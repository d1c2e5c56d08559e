package loader

import (
	"path/filepath"
	"strings"

	"github.com/braid/braid/api"
)

// The media types that braid reads.
const (
	JSON      = "application/json"
	JSONLines = "application/x-ndjson"
	CSV       = "text/csv"
	Markdown  = "text/markdown"
	PlainText = "text/plain"
	Code      = "text/x-source"
	HTML      = "text/html"
	PDF       = "application/pdf"
	DOCX      = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

	// jsonFile is looser than JSON, in which a lone object must be one of braid's own documents.
	jsonFile = "application/x-json-file"
)

// Limits on a file, in bytes. A document's text has the limit of a put.
const (
	maxRecordsBytes = 256 << 20 // a table or JSON array; JSON Lines has none
	maxPDFBytes     = 256 << 20
	maxMarkupBytes  = 32 << 20 // HTML, and the XML that a DOCX expands to
)

const knownFormats = "text, Markdown, HTML, PDF, DOCX, CSV, TSV, JSON, JSON Lines and source code"

type format struct {
	mediaTypes, extensions string // with spaces between; an extension implies the first media type
	load                   func(input) documents
	records                bool // whether a file may hold several documents
}

var formats = []format{
	{Markdown + " text/x-markdown", ".md .markdown .mdx", textual(single(api.MaxPutBytes, loadMarkdown)), false},
	{PlainText, ".txt .text .rst .adoc", textual(single(api.MaxPutBytes, loadPlainText)), false},
	{HTML + " application/xhtml+xml", ".html .htm .xhtml", single(maxMarkupBytes, loadHTML), false},
	{PDF, ".pdf", single(maxPDFBytes, loadPDF), false},
	{DOCX, ".docx", single(maxPDFBytes, loadDOCX), false},
	{JSON, "", textual(loadJSON(api.DecodeDocument)), true},
	{jsonFile, ".json", textual(loadJSON(nil)), true},
	{JSONLines + " application/jsonl application/jsonlines application/x-jsonlines", ".jsonl .ndjson", textual(loadLines), true},
	{CSV + " text/tab-separated-values", ".csv .tsv", textual(loadTable), true},
	{
		Code + " text/javascript text/x-python text/x-go text/x-c text/x-java text/x-shellscript text/css application/sql application/yaml",
		".go .py .js .jsx .mjs .cjs .ts .tsx .java .kt .scala .c .h .cc .cpp .cxx .hpp .cs .rs .rb .php .swift .m .lua .pl .r .jl .dart .ex .exs .erl " +
			".hs .ml .clj .zig .sh .bash .ps1 .sql .proto .graphql .css .scss .vue .svelte .tf .yaml .yml .toml",
		textual(single(api.MaxPutBytes, loadCode)), false,
	},
}

var byMediaType, byExtension = func() (map[string]format, map[string]string) {
	byMediaType, byExtension := map[string]format{}, map[string]string{}
	for _, f := range formats {
		mediaTypes := strings.Fields(f.mediaTypes)
		for _, mediaType := range mediaTypes {
			byMediaType[mediaType] = f
		}
		for extension := range strings.FieldsSeq(f.extensions) {
			byExtension[extension] = mediaTypes[0]
		}
	}
	return byMediaType, byExtension
}()

// TypeOf returns the media type that a file's name implies, or "" if braid does not read such files.
func TypeOf(name string) string { return byExtension[strings.ToLower(filepath.Ext(name))] }
