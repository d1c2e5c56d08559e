package qdrant

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	pb "github.com/qdrant/go-client/qdrant"

	"github.com/braid/braid/api"
)

// A point's payload has the same four fields whatever its metadata. Qdrant's
// strict mode wants an index for each field that is filtered on and allows few,
// and its own matching differs from braid's on floats, dates and odd field names.
const (
	documentField = "document"
	versionField  = "version"
	termsField    = "terms"  // a hash for each field that exists, and for each of its values
	rangesField   = "ranges" // for each number or date, its field's hash and its value
)

var payloadIndexes = map[string]pb.FieldType{
	documentField:           pb.FieldType_FieldTypeKeyword,
	versionField:            pb.FieldType_FieldTypeInteger,
	termsField:              pb.FieldType_FieldTypeKeyword,
	rangesField + "[].name": pb.FieldType_FieldTypeKeyword,
	rangesField + "[].at":   pb.FieldType_FieldTypeFloat,
}

func hash(format string, args ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, args...))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

func fieldTerm(field string) string { return hash("%q", field) }

func valueTerm(field string, v api.Value) string {
	return hash("%q %d %q %b %d", field, v.Kind, v.Text, v.Number, v.Micros)
}

func rangeName(field string, v api.Value) string { return hash("%q %d", field, v.Kind) }

// position is exact for numbers, and for dates from 1685 to 2255.
func position(v api.Value) float64 { return v.Number + float64(v.Micros) }

func payload(v Version) map[string]*pb.Value {
	var terms, ranges []*pb.Value
	for i, f := range v.Metadata.Fields() {
		if i == 0 || v.Metadata.Fields()[i-1].Name != f.Name {
			terms = append(terms, pb.NewValueString(fieldTerm(f.Name)))
		}
		terms = append(terms, pb.NewValueString(valueTerm(f.Name, f.Value)))
		if f.Value.Kind == api.Number || f.Value.Kind == api.Date {
			ranges = append(ranges, pb.NewValueFromFields(map[string]*pb.Value{
				"name": pb.NewValueString(rangeName(f.Name, f.Value)), "at": pb.NewValueDouble(position(f.Value)),
			}))
		}
	}
	return map[string]*pb.Value{
		documentField: pb.NewValueString(v.Key), versionField: pb.NewValueInt(int64(v.Number)),
		termsField: pb.NewValueFromList(terms...), rangesField: pb.NewValueFromList(ranges...),
	}
}

// translate never makes an empty list of conditions, which Qdrant would discard and so match everything.
func translate(condition api.Condition) *pb.Condition {
	switch c := condition.(type) {
	case api.All:
		if len(c) == 0 {
			return not(nothing())
		}
		return all(translateEach(c)...)
	case api.Any:
		if len(c) == 0 {
			return nothing()
		}
		return pb.NewFilterAsCondition(&pb.Filter{Should: translateEach(c)})
	case api.Not:
		return not(translate(c.Condition))
	case api.Exists:
		return pb.NewMatch(termsField, fieldTerm(c.Field))
	case api.In:
		var terms []string
		for value := range c.Values {
			terms = append(terms, valueTerm(c.Field, value))
		}
		if len(terms) == 0 {
			return nothing()
		}
		return pb.NewMatchKeywords(termsField, terms...)
	case api.Range:
		return pb.NewNestedFilter(rangesField, &pb.Filter{Must: []*pb.Condition{
			pb.NewMatch("name", rangeName(c.Field, c.Bound)), pb.NewRange("at", bounds(c)),
		}})
	}
	panic(fmt.Sprintf("qdrant: no translation for %T", condition))
}

func translateEach(conditions []api.Condition) []*pb.Condition {
	translated := make([]*pb.Condition, len(conditions))
	for i, c := range conditions {
		translated[i] = translate(c)
	}
	return translated
}

func bounds(r api.Range) *pb.Range {
	switch at := new(position(r.Bound)); {
	case r.Above && r.Inclusive:
		return &pb.Range{Gte: at}
	case r.Above:
		return &pb.Range{Gt: at}
	case r.Inclusive:
		return &pb.Range{Lte: at}
	default:
		return &pb.Range{Lt: at}
	}
}

func all(conditions ...*pb.Condition) *pb.Condition {
	return pb.NewFilterAsCondition(&pb.Filter{Must: conditions})
}

func not(c *pb.Condition) *pb.Condition {
	return pb.NewFilterAsCondition(&pb.Filter{MustNot: []*pb.Condition{c}})
}

// nothing matches a term that no hash can be.
func nothing() *pb.Condition { return pb.NewMatch(termsField, "nothing") }
