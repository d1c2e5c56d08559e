// Package bert runs BERT models on ONNX Runtime, straight from their safetensors.
//
// Writing the graph here, rather than loading an exported one, takes any BERT
// on the Hub and gives every model the same fused operators and quantization.
package bert

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"
	ort "github.com/yalue/onnxruntime_go"
)

// Config is the part of a model's config.json that shapes its graph.
type Config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Vocabulary   int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	TokenTypes   int     `json:"type_vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// Validate refuses a model that this package would run wrongly.
func (c Config) Validate() error {
	switch {
	case c.Type != "bert":
		return fmt.Errorf("its architecture is %q; braid runs bert", c.Type)
	case c.Activation != "gelu":
		return fmt.Errorf("its activation is %q; braid runs gelu", c.Activation)
	case c.PositionType != "" && c.PositionType != "absolute":
		return fmt.Errorf("its positions are %q; braid runs absolute ones", c.PositionType)
	case min(c.Hidden, c.Intermediate, c.Layers, c.Heads, c.Vocabulary, c.Positions, c.TokenTypes) <= 0:
		return errors.New("its config.json lacks a size")
	}
	return nil
}

// An Output is what an encoder gives for a text.
type Output int

// The outputs.
const (
	// States is a vector for each token.
	States Output = iota
	// Relevance is the one number of a cross-encoder's head.
	Relevance
)

// An Encoder runs a model on token ids. It is safe for concurrent use, and each call runs on the calling thread alone.
type Encoder struct {
	config                  Config
	output                  Output
	weights                 *weights
	words, positions, types []float32
	buffers                 sync.Pool

	closing sync.RWMutex
	session *ort.DynamicAdvancedSession // nil once closed
}

func open(config Config, weightsPath string, options Options) (*Encoder, error) {
	w, err := openWeights(weightsPath)
	if err != nil {
		return nil, err
	}
	e := &Encoder{
		config:    config,
		output:    options.Output,
		weights:   w,
		words:     w.get("embeddings.word_embeddings.weight", config.Vocabulary, config.Hidden),
		positions: w.get("embeddings.position_embeddings.weight", config.Positions, config.Hidden),
		types:     w.get("embeddings.token_type_embeddings.weight", config.TokenTypes, config.Hidden),
		buffers:   sync.Pool{New: func() any { return new([]float32) }},
	}
	graph := graphWriter{Config: config, weights: w, quantize: options.Precision == Int8}
	output := graph.model(options.Output)
	if err = w.err; err == nil {
		e.session, err = newSession(graph.Model(), string(output))
		w.release()
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return e, nil
}

func newSession(model []byte, output string) (*ort.DynamicAdvancedSession, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		options.SetMemPattern(false),                                            // one would be planned and kept for every length of text
		options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelDisableAll), // it would fuse the residuals
	); err != nil {
		return nil, err
	}
	return ort.NewDynamicAdvancedSessionWithONNXData(model, []string{inputName}, []string{output}, options)
}

// Encode runs the model on a text, or on a pair if second is not empty, and
// passes the output to use, which must not keep it.
func (e *Encoder) Encode(first, second []int32, use func(output []float32)) error {
	e.closing.RLock()
	defer e.closing.RUnlock()
	if e.session == nil {
		return errors.New("the model is closed")
	}
	ids := append(slices.Clip(first), second...)
	if len(ids) == 0 || len(ids) > e.config.Positions || int(slices.Max(ids)) >= e.config.Vocabulary || len(second) > 0 && e.config.TokenTypes < 2 {
		return fmt.Errorf("the model cannot take these %d tokens", len(ids))
	}
	width := e.config.Hidden
	in := ort.NewShape(1, int64(len(ids)), int64(width))
	out := in
	if e.output == Relevance {
		out = ort.NewShape(1, 1, 1)
	}
	size := int(in.FlattenedSize() + out.FlattenedSize())
	buffer := e.buffers.Get().(*[]float32)
	defer e.buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	embeddings, output := (*buffer)[:in.FlattenedSize()], (*buffer)[in.FlattenedSize():]

	for i, id := range ids {
		row, segment := embeddings[i*width:][:width], e.types
		if i >= len(first) {
			segment = e.types[width:]
		}
		f32.Add(row, e.words[int(id)*width:][:width], segment[:width])
		f32.Add(row, row, e.positions[i*width:][:width])
	}
	if err := e.run(in, embeddings, out, output); err != nil {
		return err
	}
	use(output)
	return nil
}

func (e *Encoder) run(inShape ort.Shape, in []float32, outShape ort.Shape, out []float32) error {
	input, err := ort.NewTensor(inShape, in)
	if err != nil {
		return err
	}
	defer func() { _ = input.Destroy() }()
	output, err := ort.NewTensor(outShape, out)
	if err != nil {
		return err
	}
	defer func() { _ = output.Destroy() }()
	return e.session.Run([]ort.Value{input}, []ort.Value{output})
}

// Close waits for the texts that are running, and frees the model.
func (e *Encoder) Close() error {
	e.closing.Lock()
	defer e.closing.Unlock()
	if e.session == nil {
		return nil
	}
	defer func() { e.session = nil }()
	return errors.Join(e.session.Destroy(), e.weights.close())
}
