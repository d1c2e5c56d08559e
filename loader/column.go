package loader

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/braid/braid/api"
)

// A reading is one way to understand a cell. It returns "" for a cell that it does not fit.
type reading struct {
	kind string
	read func(cell string) (json string)
}

const (
	pointNumber, commaNumber = "point", "comma"
	dayFirst, monthFirst     = "day", "month"
)

var readings = []reading{
	{"truth", func(cell string) string {
		return map[string]string{"true": "true", "false": "false"}[strings.ToLower(cell)]
	}},
	{pointNumber, number(`\.`, `,`)}, {commaNumber, number(`,`, `\.`)},
	{dayFirst, date("2/1/")}, {monthFirst, date("1/2/")},
}

// number reads digits with a decimal mark and perhaps groups. One that starts with a zero, or that a float64 cannot hold, is a code.
func number(mark, group string) func(string) string {
	pattern := regexp.MustCompile(`^(-?)\+?(0|[1-9]\d*|[1-9]\d{0,2}(?:(?:` + group + `|[ '\x{A0}\x{202F}])\d{3})+)(?:` + mark + `(\d+))?([eE](?:-\d\d?|\+0?\d|\+1[0-4]))?$`)
	notDigit := regexp.MustCompile(`\D`)
	return func(cell string) string {
		const exactDigits = 15
		parts := pattern.FindStringSubmatch(strings.Replace(cell, "\u2212", "-", 1))
		if parts == nil {
			return ""
		}
		whole, fraction := notDigit.ReplaceAllString(parts[2], ""), strings.TrimRight(parts[3], "0")
		if len(whole) > exactDigits {
			return ""
		}
		return strings.TrimSuffix(parts[1]+whole+"."+fraction, ".") + parts[4]
	}
}

var dateMarks = strings.NewReplacer(".", "/", "-", "/")

func date(start string) func(string) string {
	return func(cell string) string {
		for _, rest := range []string{"2006", "2006 15:04", "2006 15:04:05", "2006 3:04 PM", "2006 3:04:05 PM"} {
			if t, err := time.Parse(start+rest, dateMarks.Replace(cell)); err == nil {
				return `"` + strings.TrimSuffix(t.Format("2006-01-02T15:04:05"), "T00:00:00") + `"`
			}
		}
		return ""
	}
}

// A column has the type that fits all its cells, so that a filter matches every row alike. Lacking one it holds strings.
type column struct {
	name string
	fits []reading
	// cells counts those that are no gap, and amounts those of them that look like a quantity.
	cells, amounts int
	// doubt is a cell that two of the fitting readings understand differently.
	doubt string
	// stray is the cell that left no reading.
	stray string
}

// noValue is how spreadsheets and data frames write a gap. One such cell does not make a column of numbers into strings.
var noValue = regexp.MustCompile(`(?i)^(?:|-|n/?a|nan|nat|null|none|#(?:n/a|div/0!|value!|ref!|num!|name\?))$`)

var amount = regexp.MustCompile(`^[-+]?(?:\p{Sc} ?)?\p{Nd}[\p{Nd}.,．]*(?: ?[%\p{Sc}]| \pL{1,4})?$`)

func (c *column) observe(cell string) {
	if noValue.MatchString(cell) {
		return
	}
	if c.cells++; c.cells == 1 {
		c.fits = slices.Clone(readings)
	}
	if amount.MatchString(cell) {
		c.amounts++
	}
	if c.fits = slices.DeleteFunc(c.fits, func(r reading) bool { return r.read(cell) == "" }); len(c.fits) == 0 {
		c.stray = cmp.Or(c.stray, cell)
	}
	if len(c.fits) > 1 && c.fits[0].read(cell) != c.fits[1].read(cell) {
		c.doubt = cell
	}
}

// settle chooses between two readings. Spreadsheets that separate by semicolons do so because their decimal mark is the comma.
func (c *column) settle(readsDayFirst *bool, semicolons bool) error {
	if len(c.fits) < 2 || c.doubt == "" {
		return nil
	}
	second := semicolons
	if c.fits[0].kind == dayFirst {
		if readsDayFirst == nil && !strings.Contains(c.doubt, ".") {
			return fmt.Errorf("in column %s, %s may have its day or its month first; say which with --day-first=true or false", api.Quote(c.name), api.Quote(c.doubt))
		}
		second = readsDayFirst != nil && !*readsDayFirst
	}
	if second {
		c.fits = c.fits[1:]
	}
	return nil
}

// surprise says why a column that is mostly quantities holds strings, or returns "". Digits alone are then a code.
func (c *column) surprise() string {
	if 2*c.amounts < c.cells || strings.Trim(c.stray, "0123456789") == "" {
		return ""
	}
	return fmt.Sprintf("column %s is stored as text, since %s is not a plain number; no filter can compare its amounts", api.Quote(c.name), api.Quote(c.stray))
}

// value is empty for a gap in a column that has a type.
func (c *column) value(cell string) jsontext.Value {
	if len(c.fits) == 0 {
		return quote(cell)
	}
	return jsontext.Value(c.fits[0].read(cell))
}
