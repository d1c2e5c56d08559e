package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/text/unicode/norm"

	braid "github.com/braid/braid/api"
	"github.com/braid/braid/internal/cores"
)

// What reading one PDF may take.
const (
	pdfTime   = 5 * time.Minute
	pdfMemory = 768 << 20
)

// pdfReaders runs PDFium as WebAssembly, without files or a network, so a hostile file can only fail.
var pdfReaders = sync.OnceValues(func() (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	config := wazero.NewRuntimeConfig().WithCloseOnContextDone(true).WithMemoryLimitPages(pdfMemory / wasmPage).
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if home, err := os.UserCacheDir(); err == nil { // compiling it takes seconds
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(home, "braid", "pdfium")); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	return webassembly.Init(webassembly.Config{MaxTotal: cores.Count, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard})
})

func loadPDF(_ input, data []byte) (braid.Document, error) {
	pool, err := pdfReaders()
	if err != nil {
		return braid.Document{}, err
	}
	reader, err := pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return braid.Document{}, err
	}
	watchdog := time.AfterFunc(pdfTime, func() { _ = reader.Kill() })
	doc, err := readPDF(reader, data)
	if !watchdog.Stop() {
		return doc, fmt.Errorf("reading it took more than %s", pdfTime)
	}
	_ = reader.Close() // its memory goes either way
	return doc, err
}

func readPDF(reader pdfium.Pdfium, data []byte) (doc braid.Document, err error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return doc, errors.New("it is encrypted; save a copy without a password")
	case err != nil:
		return doc, errors.New("it is damaged, or not a PDF")
	}
	pages, err := readPages(reader, opened.Document)
	if err != nil {
		return doc, err
	}
	var text strings.Builder
	var blank []int
	for i, page := range pages {
		if doc.Pages = append(doc.Pages, text.Len()); page == "" {
			blank = append(blank, i+1)
		} else {
			text.WriteString(page + "\n\n")
		}
	}
	if 2*len(blank) > len(pages) {
		return doc, fmt.Errorf("%d of its %d pages have no text layer; if it is a scan, run OCR on it first", len(blank), len(pages))
	}
	if len(blank) > 0 {
		if doc.Metadata, err = braid.NewMetadata(map[string][]int{"pages_without_text": blank}); err != nil {
			return doc, err
		}
	}
	if title, err := reader.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Title"}); err == nil && checkExtracted(title.Value) == nil {
		doc.Title = strings.TrimSpace(title.Value)
	}
	doc.Text, doc.Format = text.String(), braid.PlainText
	return doc, checkExtracted(doc.Text)
}

func readPages(reader pdfium.Pdfium, document references.FPDF_DOCUMENT) (pages []string, err error) {
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: document})
	if err != nil {
		return nil, err
	}
	size := 0
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: i}}})
		if err != nil {
			return nil, fmt.Errorf("page %d is damaged, or needs more than %d MiB to read", i+1, pdfMemory>>20)
		}
		if size += len(page.Text); size > braid.MaxPutBytes {
			return nil, tooLarge(braid.MaxPutBytes)
		}
		pages = append(pages, tidyPage(page.Text))
	}
	return pages, nil
}

var (
	// PDFium marks a hyphen that only breaks a word across lines.
	pdfMarks = strings.NewReplacer("\r\n", "\n", "\uFFFE", "", "\x02", "", "\x00", "")
	// glyphForms are ligatures, and the shapes that Arabic letters take in a word.
	glyphForms = regexp.MustCompile(`[\x{FB00}-\x{FDFF}\x{FE70}-\x{FEFC}]+`)
)

func tidyPage(text string) string {
	return strings.TrimSpace(glyphForms.ReplaceAllStringFunc(pdfMarks.Replace(strings.ToValidUTF8(text, "\uFFFD")), norm.NFKC.String))
}
