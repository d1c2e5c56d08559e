package embedder

import "strings"

// CustomaryPrefixes knows the families of models that state their prefixes only in prose.
func CustomaryPrefixes(model string) (query, document string) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(model[strings.LastIndexByte(model, '/')+1:]), func(r rune) bool { return r == ':' }) {
		switch {
		case strings.HasPrefix(name, "e5-"), strings.HasPrefix(name, "multilingual-e5-"):
			return "query: ", "passage: "
		case strings.HasPrefix(name, "bge-") && strings.Contains(name, "-en"), strings.HasPrefix(name, "mxbai-embed-large"):
			return "Represent this sentence for searching relevant passages: ", ""
		case strings.HasPrefix(name, "nomic-embed-text"):
			return "search_query: ", "search_document: "
		}
	}
	return "", ""
}
