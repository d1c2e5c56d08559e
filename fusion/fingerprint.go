package fusion

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// Two texts are nearly equal if at most one word in wordsPerEdit differs, up to mostEdits.
const wordsPerEdit, mostEdits = 20, 8

// A Fingerprint settles for nearly every pair of texts, without reading them, whether they are duplicates.
type Fingerprint struct {
	// Exact hashes the words, apart from case, spacing and the punctuation of sentences.
	Exact uint64
	// Facts hashes the numbers, identifiers, symbols and negations. Texts that differ in one are never duplicates.
	Facts uint64
	// Parity has one bit flipped for each word, so changing a word moves it by at most two.
	Parity uint64
	Words  uint64
}

// NewFingerprint returns a text's fingerprint.
func NewFingerprint(text string) Fingerprint {
	const prime = 0x100000001b3
	var f Fingerprint
	for hash, isFact := range words(text) {
		f.Exact = (f.Exact ^ hash) * prime
		if isFact {
			f.Facts = (f.Facts ^ hash) * prime
		}
		f.Parity ^= 1 << (hash % 64)
		f.Words++
	}
	return f
}

// resembles is the quick part of [duplicates], which rules out nearly every pair.
func (f Fingerprint) resembles(other Fingerprint) bool {
	return bits.OnesCount64(f.Parity^other.Parity) <= 2*mostEdits && f.Facts == other.Facts
}

// duplicates reads the texts only where the fingerprints leave doubt.
func duplicates(a, b Fingerprint, texts func() (string, string)) bool {
	edits := int(min(a.Words/wordsPerEdit, b.Words/wordsPerEdit, mostEdits))
	switch {
	case a.Words == 0 || !a.resembles(b) || bits.OnesCount64(a.Parity^b.Parity) > 2*edits:
		return false
	case a.Exact == b.Exact:
		return true
	}
	// Changing one word takes away two pairs of neighbours and brings two.
	return edits > 0 && unsharedPairs(texts()) <= 4*edits
}

func unsharedPairs(a, b string) int {
	balance := map[[2]uint64]int{}
	for i, text := range []string{a, b} {
		var previous uint64
		for hash := range words(text) {
			balance[[2]uint64{previous, hash}] += 1 - 2*i
			previous = hash
		}
	}
	unshared := 0
	for _, n := range balance {
		unshared += max(n, -n)
	}
	return unshared
}

// words yields the hash of each word, and whether the word states a fact.
func words(text string) iter.Seq2[uint64, bool] {
	return func(yield func(uint64, bool) bool) {
		for word := range strings.FieldsSeq(text) {
			word = strings.TrimRight(strings.TrimLeft(word, "([\"'“‘*`"), ".,;:!?)]\"'”’*`。")
			if word == "" || strings.Trim(word, "#") == "" {
				continue
			}
			lower := strings.ToLower(word)
			name := isName(word)
			if name && word != strings.ToUpper(word) {
				lower = word // maxRetry is not MaxRetry
			}
			if !yield(xxhash.Sum64String(lower), name || factWords[lower]) {
				return
			}
		}
	}
}

// isName matches anything but an ordinary word: a number, code, acronym, path or symbol.
func isName(word string) bool {
	for i, r := range word {
		if !unicode.IsLetter(r) && !unicode.IsMark(r) || i > 0 && unicode.IsUpper(r) {
			return true
		}
	}
	return false
}

// factWords are the ordinary words that change what a sentence says as much as a digit does.
var factWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`no not never none nor cannot without true false
		zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
		sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
		hundred thousand million billion once twice half`) {
		set[word] = true
	}
	return set
}()
