package api

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is the type of a [Value]. Values of different kinds are never equal.
type Kind uint8

// The kinds. A date is a JSON string that spells one.
const (
	String Kind = iota
	Number
	Bool
	Date
)

// A Value is one scalar of a document's metadata or of a filter. It is
// comparable: 7 and 7.0 are the same Value, as are two spellings of one instant.
type Value struct {
	Kind   Kind
	Text   string  // of a String
	Number float64 // of a Number; 0 or 1 for a Bool
	Micros int64   // of a Date, since 1970 in UTC
}

// parseValue converts a token that is a string, number or boolean.
func parseValue(token jsontext.Token) (Value, error) {
	switch token.Kind() {
	case 't':
		return Value{Kind: Bool, Number: 1}, nil
	case 'f':
		return Value{Kind: Bool}, nil
	case '0':
		number, err := parseNumber(token.String())
		return Value{Kind: Number, Number: number}, err
	case '"':
		text := token.String()
		if date, ok := parseDate(text); ok {
			return Value{Kind: Date, Micros: date.UnixMicro()}, nil
		}
		return Value{Kind: String, Text: text}, nil
	default:
		return Value{}, BadRequestf("expected a string, number or boolean")
	}
}

// parseNumber refuses a number that a float64 would round to its neighbour:
// two 64-bit user ids must never become equal.
func parseNumber(literal string) (float64, error) {
	const exactIntegers, exactDigits = 1 << 53, 17
	number, err := strconv.ParseFloat(literal, 64)
	mantissa, _, scientific := strings.Cut(strings.ToLower(literal), "e")
	digits := len(strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0"))
	var exact bool
	switch {
	case err != nil:
	case number == 0:
		return 0, errUnless(digits == 0, literal) // also turns -0 into 0
	case math.Abs(number) >= exactIntegers && !scientific:
		whole, fraction, _ := strings.Cut(literal, ".")
		exact = strings.Trim(fraction, "0") == "" && big.NewFloat(number).Text('f', 0) == whole
	default:
		exact = digits <= exactDigits
	}
	return number, errUnless(exact, literal)
}

func errUnless(exact bool, literal string) error {
	if exact {
		return nil
	}
	return BadRequestf("the number %.40s cannot be held exactly; send it as a string", literal)
}

var (
	isoLayouts = []string{
		time.DateOnly,
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	}
	wordLayouts = []string{"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}
)

// parseDate reads the spellings that cannot be mistaken: the year first, as in
// ISO 8601, or the month as a word. No zone means UTC.
func parseDate(text string) (time.Time, bool) {
	const shortest, longest = len(time.DateOnly), 40
	var layouts []string
	switch {
	case len(text) < shortest || len(text) > longest:
	case text[4] == text[7] && (text[4] == '-' || text[4] == '/'):
		text, layouts = strings.ToUpper(strings.Replace(strings.ReplaceAll(text, "/", "-"), " ", "T", 1)), isoLayouts
	case text[len(text)-len(" 2006")] == ' ':
		layouts = wordLayouts
	}
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
