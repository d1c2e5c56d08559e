package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/braid/braid/embedder"
	"github.com/braid/braid/internal/bert"
	"github.com/braid/braid/internal/hub"
)

// The poolings that braid runs.
const (
	meanPooling = "mean"
	clsPooling  = "cls"
)

// A card is what a sentence-transformers repository says about how to use its model.
type card struct {
	bert                        bert.Config
	pooling                     string
	maxLength                   int // special tokens included
	queryPrefix, documentPrefix string
}

func readCard(ctx context.Context, repo *hub.Repo, name string) (c card, err error) {
	if c.bert, err = bert.ReadConfig(ctx, repo); err != nil {
		return c, err
	}
	var prompts struct {
		Prompts map[string]string `json:"prompts"`
	}
	if err := optional(repo.ReadJSON(ctx, "config_sentence_transformers.json", &prompts)); err != nil {
		return c, err
	}
	p := prompts.Prompts
	c.queryPrefix, c.documentPrefix = p["query"], cmp.Or(p["document"], p["passage"], p["corpus"])
	if c.queryPrefix == "" && c.documentPrefix == "" {
		c.queryPrefix, c.documentPrefix = embedder.CustomaryPrefixes(name)
	}
	if c.pooling, err = readPooling(ctx, repo); err != nil {
		return c, err
	}
	c.maxLength, err = readMaxLength(ctx, repo, c.bert.Positions)
	return c, err
}

func readPooling(ctx context.Context, repo *hub.Repo) (string, error) {
	var modules []struct {
		Path string `json:"path"`
		Type string `json:"type"`
	}
	if err := repo.ReadJSON(ctx, "modules.json", &modules); err != nil {
		return "", fmt.Errorf("%w; braid needs a sentence-transformers model, which states its pooling", err)
	}
	var settings map[string]any
	for _, module := range modules {
		switch kind := strings.TrimPrefix(path.Ext(module.Type), "."); kind {
		case "Transformer", "Normalize":
		case "Pooling":
			if err := repo.ReadJSON(ctx, path.Join(module.Path, "config.json"), &settings); err != nil {
				return "", err
			}
		default:
			return "", fmt.Errorf("it has a %s stage, which braid does not run", kind)
		}
	}
	if settings["include_prompt"] == false {
		return "", errors.New("it leaves its prompt out of pooling, which braid does not do")
	}
	// Older repositories have a boolean for each mode, and newer ones a name or a list of names.
	modes := strings.Trim(fmt.Sprint(cmp.Or(settings["pooling_mode"], any(""))), "[]")
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && settings[key] == true {
			modes = strings.TrimSpace(modes + " " + strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		}
	}
	if modes != meanPooling && modes != clsPooling {
		return "", fmt.Errorf("its pooling is %q; braid runs mean and cls", modes)
	}
	return modes, nil
}

func readMaxLength(ctx context.Context, repo *hub.Repo, positions int) (int, error) {
	var limits struct {
		Sequence float64 `json:"max_seq_length"`
		Model    float64 `json:"model_max_length"` // 1e30 where unset
	}
	err := optional(repo.ReadJSON(ctx, "sentence_bert_config.json", &limits))
	if err == nil && limits.Sequence == 0 {
		err = optional(repo.ReadJSON(ctx, "tokenizer_config.json", &limits))
	}
	most := float64(positions)
	return int(min(cmp.Or(limits.Sequence, limits.Model, most), most)), err
}

func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
