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

// An Encoder turns token ids into one vector a token. It is safe for concurrent
// use, and each call runs on the calling thread alone.
type Encoder struct {
	config                  Config
	weights                 *weights
	words, positions, types []float32
	session                 *ort.DynamicAdvancedSession
	buffers                 sync.Pool
}

// Open loads a model. The runtime must be loaded first.
func Open(config Config, weightsPath string, quantize bool) (*Encoder, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	w, err := openWeights(weightsPath)
	if err != nil {
		return nil, err
	}
	e := &Encoder{
		config:    config,
		weights:   w,
		words:     w.get("embeddings.word_embeddings.weight", config.Vocabulary, config.Hidden),
		positions: w.get("embeddings.position_embeddings.weight", config.Positions, config.Hidden),
		types:     w.get("embeddings.token_type_embeddings.weight", config.TokenTypes, config.Hidden),
		buffers:   sync.Pool{New: func() any { return new([]float32) }},
	}
	graph := graphWriter{Config: config, weights: w, quantize: quantize}
	output := graph.encoder()
	if err = w.err; err == nil {
		e.session, err = newSession(graph.Model(), string(output))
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

// Encode runs the model and passes the tokens' vectors, end to end, to use,
// which must not keep them.
func (e *Encoder) Encode(ids []int32, use func(states []float32)) error {
	if len(ids) == 0 || len(ids) > e.config.Positions || int(slices.Max(ids)) >= e.config.Vocabulary {
		return fmt.Errorf("the model cannot take these %d tokens", len(ids))
	}
	width := e.config.Hidden
	size := len(ids) * width
	buffer := e.buffers.Get().(*[]float32)
	defer e.buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], 2*size)[:2*size]
	embeddings, states := (*buffer)[:size], (*buffer)[size:]

	for i, id := range ids {
		row := embeddings[i*width:][:width]
		f32.Add(row, e.words[int(id)*width:][:width], e.types[:width])
		f32.Add(row, row, e.positions[i*width:][:width])
	}
	shape := ort.NewShape(1, int64(len(ids)), int64(width))
	var tensors [2]ort.Value
	for i, data := range [][]float32{embeddings, states} {
		tensor, err := ort.NewTensor(shape, data)
		if err != nil {
			return err
		}
		defer func() { _ = tensor.Destroy() }()
		tensors[i] = tensor
	}
	if err := e.session.Run(tensors[:1], tensors[1:]); err != nil {
		return err
	}
	use(states)
	return nil
}

// Close frees the model. No call may be running.
func (e *Encoder) Close() error { return errors.Join(e.session.Destroy(), e.weights.close()) }
