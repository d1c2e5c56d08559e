package onnx

import (
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/braid/braid/internal/raw"
)

// A Graph builds an ONNX model. The field numbers are those of onnx.proto.
type Graph struct {
	body   message // a GraphProto
	values int
}

// A Value names a tensor in a [Graph]. The empty Value leaves out an optional input.
type Value string

// An Attribute is a setting of an operator.
type Attribute message

const (
	float32Type = 1
	int8Type    = 3
	int64Type   = 7

	microsoft = "com.microsoft"
)

// Int returns a whole-number attribute.
func Int(name string, n int) Attribute {
	return Attribute(message{}.text(1, name).number(3, n).number(20, 2))
}

// Float returns a float attribute.
func Float(name string, x float32) Attribute {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return Attribute(message(protowire.AppendFixed32(m, math.Float32bits(x))).number(20, 1))
}

// Input declares a float32 input. A negative dimension may differ from run to run.
func (g *Graph) Input(name string, shape ...int) Value {
	g.body = g.body.bytes(11, valueInfo(name, shape))
	return Value(name)
}

// Output declares a float32 output.
func (g *Graph) Output(v Value, shape ...int) {
	g.body = g.body.bytes(12, valueInfo(string(v), shape))
}

// Floats adds a constant.
func (g *Graph) Floats(data []float32, shape ...int) Value {
	return g.constant(float32Type, raw.Bytes(data), shape)
}

// Int8s adds a constant.
func (g *Graph) Int8s(data []int8, shape ...int) Value {
	return g.constant(int8Type, raw.Bytes(data), shape)
}

// Int64s adds a constant.
func (g *Graph) Int64s(data []int64, shape ...int) Value {
	return g.constant(int64Type, raw.Bytes(data), shape)
}

// Op adds an operator with one output. One of ONNX Runtime's own is written "com.microsoft.Name".
func (g *Graph) Op(operator string, inputs []Value, attributes ...Attribute) Value {
	return g.node(operator, inputs, 1, attributes)[0]
}

// Split cuts a tensor's third dimension into equal parts.
func (g *Graph) Split(v Value, parts int) []Value {
	return g.node("Split", []Value{v}, parts, []Attribute{Int("axis", 2)})
}

func (g *Graph) node(operator string, inputs []Value, results int, attributes []Attribute) (outputs []Value) {
	var node message
	for _, input := range inputs {
		node = node.text(1, string(input))
	}
	for i := range results {
		outputs = append(outputs, g.fresh())
		node = node.text(2, string(outputs[i]))
	}
	name, own := strings.CutPrefix(operator, microsoft+".")
	node = node.text(4, name)
	if own {
		node = node.text(7, microsoft)
	}
	for _, attribute := range attributes {
		node = node.bytes(5, attribute)
	}
	g.body = g.body.bytes(1, node)
	return outputs
}

// Model returns the serialized model.
func (g *Graph) Model() []byte {
	const irVersion, opset = 8, 17
	return message{}.number(1, irVersion).
		bytes(8, message{}.number(2, opset)).
		bytes(8, message{}.text(1, microsoft).number(2, 1)).
		bytes(7, g.body.text(2, "braid"))
}

func (g *Graph) fresh() Value {
	g.values++
	return Value("v" + strconv.Itoa(g.values))
}

func (g *Graph) constant(elementType int, data []byte, shape []int) Value {
	var tensor message
	for _, size := range shape {
		tensor = tensor.number(1, size)
	}
	name := g.fresh()
	g.body = g.body.bytes(5, tensor.number(2, elementType).text(8, string(name)).bytes(9, data))
	return name
}

func valueInfo(name string, shape []int) message {
	var dimensions message
	for _, size := range shape {
		dimension := message{}.number(1, size)
		if size < 0 {
			dimension = message{}.text(2, "n")
		}
		dimensions = dimensions.bytes(1, dimension)
	}
	tensorType := message{}.number(1, float32Type).bytes(2, dimensions)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType))
}

// message is an encoded protocol buffer that fields are appended to.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }
