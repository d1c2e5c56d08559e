package bert

import (
	"fmt"
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/braid/braid/internal/onnx"
)

const inputName = "embeddings"

// graphWriter writes a BERT encoder with ONNX Runtime's fused operators. One text
// runs at a time, so there is no padding and no attention mask.
type graphWriter struct {
	onnx.Graph
	Config
	weights  *weights
	quantize bool
}

// model writes everything after the embedding lookup and returns the name of the output.
func (g *graphWriter) model(output Output) onnx.Value {
	x := g.norm(g.Input(inputName, 1, -1, g.Hidden), "embeddings.LayerNorm")
	for i := range g.Layers {
		wanted := x
		if output == Relevance && i == g.Layers-1 { // the head reads the first token alone
			wanted = g.Op("Gather", []onnx.Value{x, g.Int64s([]int64{0}, 1)}, onnx.Int("axis", 1))
		}
		x = g.layer(wanted, x, fmt.Sprintf("encoder.layer.%d.", i))
	}
	if output == States {
		g.Output(x, 1, -1, g.Hidden)
		return x
	}
	g.quantize = false // for one token it would save nothing
	pooled := g.Op("Tanh", []onnx.Value{g.dense(x, "pooler.dense", g.Hidden, g.Hidden)})
	x = g.dense(pooled, "classifier", g.Hidden, 1)
	g.Output(x, 1, 1, 1)
	return x
}

// layer returns the next states of the tokens x, which attend to all.
func (g *graphWriter) layer(x, all onnx.Value, prefix string) onnx.Value {
	project := func(from onnx.Value, parts ...string) []onnx.Value {
		var weight, bias []float32
		for _, part := range parts {
			name := prefix + "attention.self." + part
			weight, bias = append(weight, g.weights.get(name+".weight", g.Hidden, g.Hidden)...), append(bias, g.weights.get(name+".bias", g.Hidden)...)
		}
		return g.Split(g.product(from, weight, bias), len(parts))
	}
	var qkv []onnx.Value
	if x == all { // one product quantizes its input once
		qkv = project(x, "query", "key", "value")
	} else {
		qkv = append(project(x, "query"), project(all, "key", "value")...)
	}
	attended := g.Op("com.microsoft.MultiHeadAttention", qkv, onnx.Int("num_heads", g.Heads))
	x = g.residual(x, attended, prefix+"attention.output", g.Hidden)

	wide := g.dense(x, prefix+"intermediate.dense", g.Hidden, g.Intermediate)
	return g.residual(x, g.Op("com.microsoft.Gelu", []onnx.Value{wide}), prefix+"output", g.Intermediate)
}

// residual is norm(x + dense(y)). The runtime's fused SkipLayerNormalization is several times slower than these two steps.
func (g *graphWriter) residual(x, y onnx.Value, prefix string, width int) onnx.Value {
	return g.norm(g.Op("Add", []onnx.Value{g.dense(y, prefix+".dense", width, g.Hidden), x}), prefix+".LayerNorm")
}

func (g *graphWriter) norm(x onnx.Value, name string) onnx.Value {
	inputs := []onnx.Value{x, g.vector(name+".weight", g.Hidden), g.vector(name+".bias", g.Hidden)}
	return g.Op("LayerNormalization", inputs, onnx.Float("epsilon", g.Epsilon))
}

func (g *graphWriter) vector(name string, size int) onnx.Value {
	return g.Floats(g.weights.get(name, size), size)
}

// dense is x·Wᵀ + b. PyTorch stores W with a row for each output.
func (g *graphWriter) dense(x onnx.Value, name string, in, out int) onnx.Value {
	return g.product(x, g.weights.get(name+".weight", out, in), g.weights.get(name+".bias", out))
}

func (g *graphWriter) product(x onnx.Value, weight, biases []float32) onnx.Value {
	out := len(biases)
	in, bias := len(weight)/out, g.Floats(biases, out)
	if !g.quantize {
		product := g.Op("MatMul", []onnx.Value{x, g.Floats(transpose(weight, in), in, out)})
		return g.Op("Add", []onnx.Value{product, bias})
	}
	levels, scales := quantizeRows(weight, in)
	return g.Op("com.microsoft.DynamicQuantizeMatMul",
		[]onnx.Value{x, g.Int8s(transpose(levels, in), in, out), g.Floats(scales, out), "", bias})
}

// quantizeRows gives each row its own scale. It uses only -64 to 64: without
// VNNI, x86 sums pairs of uint8×int8 products in 16 bits, and wider weights overflow.
func quantizeRows(matrix []float32, width int) (levels []int8, scales []float32) {
	const top = 64
	levels = make([]int8, len(matrix))
	for start := 0; start < len(matrix); start += width {
		row := matrix[start : start+width]
		scale := max(f32.Max(row), -f32.Min(row), 1e-12) / top
		for i, w := range row {
			levels[start+i] = int8(math.RoundToEven(float64(w / scale)))
		}
		scales = append(scales, scale)
	}
	return levels, scales
}

func transpose[T any](matrix []T, width int) []T {
	height := len(matrix) / width
	out := make([]T, len(matrix))
	for row := range height {
		for column, x := range matrix[row*width : (row+1)*width] {
			out[column*height+row] = x
		}
	}
	return out
}
