package loader_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/shareddata"
	"github.com/braid/braid/loader"
)

func readShared(t *testing.T, name string) (doc api.Document, err error) {
	for doc, err = range (loader.File{Path: shareddata.Path(t, "files", name)}).Documents() {
		break
	}
	return doc, err
}

var word, tag = regexp.MustCompile(`\pL{2,}`), regexp.MustCompile(`<[^>]*>`)

// kept returns the share of a text's pairs of neighbouring words that another text has too.
func kept(want, got string) float64 {
	pairs := func(text string) (all []string) {
		words := word.FindAllString(text, -1)
		for i := 1; i < len(words); i++ {
			all = append(all, words[i-1]+" "+words[i])
		}
		return all
	}
	have, found := map[string]bool{}, 0.0
	for _, pair := range pairs(got) {
		have[pair] = true
	}
	for _, pair := range pairs(want) {
		if have[pair] {
			found++
		}
	}
	return found / float64(len(pairs(want)))
}

func TestOrdinaryFilesKeepTheirWordsInOrder(t *testing.T) {
	for name, extension := range map[string]string{
		"pdf/geotopo.pdf": "txt", "pdf/libreoffice-plain.pdf": "txt", "pdf/multi-page.pdf": "md",
		"docx/docx_lists.docx": "md", "docx/unit_test_headers.docx": "md", "docx/word_sample.docx": "md", "docx/word_tables.docx": "md",
		"html/v8-blog.html": "html", "html/wikipedia.html": "html",
	} {
		doc, err := readShared(t, name)
		require.NoError(t, err, name)
		want, err := os.ReadFile(shareddata.Path(t, "files", "expected", name[strings.Index(name, "/")+1:]+".expected."+extension))
		require.NoError(t, err)
		if extension != "txt" {
			want = tag.ReplaceAll(want, nil)
		}
		share := kept(string(want), doc.Text)
		t.Logf("%s: %.3f", name, share)
		require.Greater(t, share, 0.9, name)
	}
}

func TestWhatIsParticularToEachFormat(t *testing.T) {
	for name, pattern := range map[string]string{
		"pdf/multicolumn.pdf":         `(?s)Lorem ipsum dolor sit amet, consectetuer adipiscing`,
		"pdf/minimal-document.pdf":    `takimata sanctus`,
		"pdf/crazyones-pdfa.pdf":      `The misfits`,
		"pdf/arabic.pdf":              `habibi`,
		"docx/footnotes.docx":         `(?s)Ouch\[\^f\d\].*\[\^f\d\]: A tachyon`,
		"docx/word_tables.docx":       `\| Cell 2.0 \| Merged Cell 1.1 2.1 \| Cell 2.2 \|`,
		"docx/docx_lists.docx":        `\n- List item 2\s+  - List item 1.1`,
		"docx/unit_test_headers.docx": `\n### Section 1.1`,
		"html/v8-blog.html":           "(?s)\n## .*```",
		"html/httpd-bind-latin1.html": `(?s)Überblick.*Listen 80`,
	} {
		doc, err := readShared(t, name)
		require.NoError(t, err, name)
		require.True(t, regexp.MustCompile(pattern).MatchString(doc.Text), "%s: %.1500s", name, doc.Text)
	}
	page, _ := readShared(t, "html/wikipedia.html")
	require.NotContains(t, page.Text, "Random article")
	pages, _ := readShared(t, "pdf/multi-page.pdf")
	require.Len(t, pages.Pages, 5)

	for name, want := range map[string]string{"pdf/libreoffice-encrypted.pdf": "encrypted", "pdf/scanned-huckfinn.pdf": "no text layer"} {
		_, err := readShared(t, name)
		require.ErrorContains(t, err, want)
	}
}

func zipped(parts ...string) io.Reader {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, _ := archive.Create("word/document.xml")
	for _, text := range parts {
		_, _ = io.WriteString(part, text)
	}
	_ = archive.Close()
	return &file
}

func TestADamagedOrHostileFileFailsWithItsCause(t *testing.T) {
	for _, c := range []struct {
		contentType string
		input       io.Reader
		want        string
	}{
		{loader.PDF, strings.NewReader("%PDF-1.4 and no more"), "damaged"},
		{loader.DOCX, strings.NewReader("PK and no more"), "damaged"},
		{loader.DOCX, strings.NewReader("\xD0\xCF\x11\xE0"), "encrypted"},
		{loader.DOCX, zipped("<document><p/></document>"), "no text"},
		{loader.DOCX, zipped(strings.Repeat(" ", 33<<20)), "expands past the limit"},
		{loader.DOCX, zipped(strings.Repeat("<p>", 20_000)), "damaged"},
		{loader.HTML, strings.NewReader("<html><script>run()</script></html>"), "no text"},
		{loader.HTML, strings.NewReader(strings.Repeat("\x01\x02\x03a", 500)), "unreadable"},
		{loader.HTML, endless{}, "limit of 32 MiB"},
		{loader.Markdown, strings.NewReader("---\nteam: a: b\n---\ntext"), "front matter"},
		{loader.CSV, strings.NewReader("a,b\n1,2\n"), "--text-field"},
		{loader.CSV, strings.NewReader("text,day\nx,01/02/2024\n"), "--day-first"},
		{loader.CSV, strings.NewReader("text,Team,team\nx,a,b\n"), "two of its columns"},
		{loader.CSV, strings.NewReader("text\ncaf\xe9\n"), "not UTF-8"},
		{loader.JSONLines, strings.NewReader(`{"id": "a", "text": "x", "metdata": {"team": "a"}}`), `did you mean "metadata"`},
	} {
		docs, problems := load(c.contentType, c.input)
		require.Empty(t, docs, c.want)
		require.Contains(t, problems[0], c.want)
	}
}

func describe(t *testing.T, options loader.Options, name, content string) (lines string) {
	for doc, err := range options.Load(name, loader.TypeOf(name), strings.NewReader(content)) {
		require.NoError(t, err, content)
		metadata, _ := doc.Metadata.MarshalJSON()
		lines += fmt.Sprintf("%s|%s|%s|%s\n", doc.ID, doc.Title, doc.Text, metadata)
	}
	return lines
}

func TestRecordsGiveTheSameDocumentsHoweverTheyWereSaved(t *testing.T) {
	const want = `7|Tides|High, then low|{"due":"2024-01-13","open":true,"price":1200.5,"zip":"01234"}` + "\n" +
		`8|||{"due":"2024-02-01","open":false,"price":3,"zip":"12345"}` + "\n"
	const first = `{"id": 7, "title": "Tides", "body": "High, then low", "due": "2024-01-13", "open": true, "price": 1200.5, "zip": "01234"}`
	const second = `{"ID": "8", "Content": null, "metadata": {"due": "2024-02-01", "open": false}, "price": 3, "zip": "12345"}`
	for _, file := range [][2]string{
		{"a.csv", "id,title,text,due,open,price,zip\n7,Tides,\"High, then low\",2024-01-13,true,1200.5,01234\n8,,,2024-02-01,false,3,12345\n"},
		{"a.csv", "\uFEFFPrices in May;;\r\n\r\nID;Title ;TEXT;Due;Open;Price;ZIP\r\n7;Tides;High, then low;13.01.2024;TRUE;1.200,50;01234\r\n;;;;;;\r\n8;;;01.02.2024;FALSE;3;12345"},
		{"a.TSV", "zip\tprice\topen\tdue\tbody\ttitle\tid\n01234\t1,200.50\tTrue\t1/13/2024\tHigh, then low\tTides\t7\n12345\t3.00\tFalse\t2/1/2024\t\t\t8\n"},
		{"a.csv", "id,title,text,due,open,price,zip\r7,Tides,\"High, then low\",2024-01-13,true,1200.5,01234\r8,,,2024-02-01,false,3,12345\r"},
		{"a.jsonl", first + "\n" + second}, {"a.json", "[" + first + "," + second + "]"}, {"a.json", `{"total": 2, "items": [` + first + "," + second + "]}"},
	} {
		require.Equal(t, want, describe(t, loader.Options{}, file[0], file[1]))
	}
}

func TestAGapOrAnExponentLeavesAColumnItsNumbers(t *testing.T) {
	require.Equal(t, `1||a|{"code":"NA"}`+"\n"+`2||b|{"code":"DE","price":1.2345E+03}`+"\n"+`3||c|{"price":7}`+"\n",
		describe(t, loader.Options{}, "a.csv", "id,text,price,code\n1,a,#DIV/0!,NA\n2,b,1.2345E+03,DE\n3,c,7,"))
}

func TestAColumnOfAmountsThatStaysTextIsNamed(t *testing.T) {
	var notices []string
	options := loader.Options{Notice: func(_, message string) { notices = append(notices, message) }}
	describe(t, options, "a.csv", "text,price,mass,zip,model,day,count\na,$12.50,4,01234,A4,2024-01-13,1\nb,$7,about 5,12345,v2,2024-01-14,2\n")
	require.Len(t, notices, 2)
	require.Contains(t, notices[0], `"price" is stored as text, since "$12.50"`)
	require.Contains(t, notices[1], `"mass" is stored as text, since "about 5"`)
}

func TestFrontMatterMayHaveTrailingSpaces(t *testing.T) {
	require.Contains(t, describe(t, loader.Options{}, "a.md", "--- \nyear: 2024 \n--- \nText"), `{"year":2024}`)
}

func TestFieldsByFlagFrontMatterAndCode(t *testing.T) {
	options := loader.Options{TextFields: []string{"Problem", "fix"}, DayFirst: new(true)}
	require.Equal(t, "t.csv#1||jam\n\npull|{\"seen_on\":\"2024-02-01\"}\n", describe(t, options, "t.csv", "problem,Fix,Seen on\njam,pull,01/02/2024"))
	const page = "---\ntitle: Tides\ntags: [sea, moon]\n---\n# Other"
	require.Equal(t, "a.md|Tides|"+page+`|{"tags":["sea","moon"],"title":"Tides"}`+"\n", describe(t, loader.Options{}, "a.md", page))
	for name, code := range map[string]string{"main.py": "# not a heading", "package.json": `{"name": "x", "description": "y"}`} {
		require.Equal(t, "src/"+name+"|"+name+"|"+code+"|{}\n", describe(t, loader.Options{}, "src/"+name, code))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("id;text;n\n1;\"a\";1,5")
	f.Add(`{"items": [{"text": "a", "metadata": {}}]}`)
	f.Add("<document><tbl><tr><tc><p><t>a</t></p></tc></tr></tbl></document>")
	f.Fuzz(func(t *testing.T, content string) {
		for name, input := range map[string]io.Reader{
			"a.csv": strings.NewReader(content), "a.json": strings.NewReader(content), "a.jsonl": strings.NewReader(content), "a.docx": zipped(content),
		} {
			for doc, err := range loader.Load(name, loader.TypeOf(name), input) {
				require.True(t, err != nil || doc.Normalize() == nil)
			}
		}
	})
}
