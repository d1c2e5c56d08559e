package web

import (
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/braid/braid/api"
)

// A route is an operation on a collection, with values of the types that it takes and gives.
type route struct {
	op             api.Operation
	summary        string
	request, reply any
}

var routes = []route{
	{api.OpPut, "Store or replace a document. The body may instead be a file, with its Content-Type and a Braid-Id header.", api.Document{}, Acknowledgement{}},
	{api.OpDelete, "Remove a document.", api.Deletion{}, Acknowledgement{}},
	{api.OpQuery, "Search.", api.Query{}, api.Reply{}},
	{api.OpWhy, "Say what became of one document in a query.", api.WhyRequest{}, api.WhyReply{}},
	{api.OpAsk, "Have the language model answer from the hits of a query.", api.AskRequest{}, api.AskReply{}},
	{api.OpGet, "Read a document.", api.GetRequest{}, api.GetReply{}},
	{api.OpList, "List documents by id.", api.ListRequest{}, api.ListReply{}},
	{api.OpStatus, "Describe the collection, and one document or write.", api.StatusRequest{}, api.StatusReply{}},
	{api.OpFailures, "List the writes that were given up.", api.FailuresRequest{}, api.FailuresReply{}},
	{api.OpFailure, "Read a failed write with its body.", api.FailureRequest{}, api.FailureReply{}},
	{api.OpFeedback, "Record what a user did with a reply.", api.Feedback{}, struct{}{}},
	{api.OpQueries, "List the latest logged queries.", api.QueriesRequest{}, api.QueriesReply{}},
}

type object = map[string]any

// describeAPI returns the OpenAPI description. Its schemas are made from the wire types, so they cannot drift from them.
var describeAPI = sync.OnceValue(func() object {
	responses := func(reply any) object {
		return object{
			"200":     object{"description": "The reply.", "content": content(reply, true)},
			"default": object{"$ref": "#/components/responses/Failure"},
		}
	}
	paths := object{"/v1/collections": object{"get": object{"operationId": "collections", "summary": "List the collections.", "responses": responses(CollectionList{})}}}
	for _, r := range routes {
		paths["/v1/collections/{collection}/"+string(r.op)] = object{"post": object{
			"operationId": r.op, "summary": r.summary, "responses": responses(r.reply),
			"parameters":  []object{{"name": "collection", "in": "path", "required": true, "schema": object{"type": "string", "pattern": api.CollectionPattern}}},
			"requestBody": object{"required": true, "content": content(r.request, false)},
		}}
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "braid", "version": "1"}, "paths": paths,
		"security": []object{{}, {"token": []string{}}},
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses":       object{"Failure": object{"description": "The request was refused or failed.", "content": content(api.ErrorReply{}, true)}},
		},
	}
})

var ownSchemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[api.Filter]():     {Type: "object", Description: "Conditions on metadata: $eq $ne $in $nin $gt $gte $lt $lte $exists $and $or $not."},
	reflect.TypeFor[api.Metadata]():   {Type: "object"},
	reflect.TypeFor[jsontext.Value](): {},
	reflect.TypeFor[api.Embedding]():  {Types: []string{"array", "string"}, Items: &jsonschema.Schema{Type: "number"}, Description: "Numbers, or little-endian float32s in base64."},
	reflect.TypeFor[[]byte]():         {Type: "string", ContentEncoding: "base64"},
	reflect.TypeFor[api.Format]():     oneOf(api.Markdown, api.PlainText, api.SourceCode),
	reflect.TypeFor[api.Mode]():       oneOf(api.Hybrid, api.Keyword, api.Vector),
	reflect.TypeFor[api.Method]():     oneOf(api.Auto, api.RRF, api.Weighted),
	reflect.TypeFor[api.Normalizer](): oneOf(api.MinMax, api.Max, api.Bounded, api.Distribution),
	reflect.TypeFor[api.Thumb]():      oneOf(api.Up, api.Down),
}

func oneOf[T ~string](choices ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

func content(value any, isReply bool) object {
	schema, err := jsonschema.ForType(reflect.TypeOf(value), &jsonschema.ForOptions{TypeSchemas: ownSchemas})
	if err != nil {
		panic(err) // a wire type that JSON cannot hold
	}
	if isReply {
		allowNewFields(schema)
	}
	return object{"application/json": object{"schema": schema}}
}

// allowNewFields keeps a generated client working when a later version adds to a reply.
func allowNewFields(schema *jsonschema.Schema) {
	if schema.Items != nil {
		allowNewFields(schema.Items)
	}
	for _, property := range schema.Properties {
		schema.AdditionalProperties = nil
		allowNewFields(property)
	}
}
