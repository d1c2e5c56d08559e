package eval

import "github.com/braid/braid/api"

// The deepest candidates and reranking that tuning tries.
const tunedCandidates, tunedRerankDepth = 200, 50

// grid returns the settings that tuning tries, the plainest first, since the first of equals wins.
func grid(current api.Defaults, rerank bool) (settings []api.Defaults) {
	methods := []api.Fusion{
		{Method: api.Auto},
		{Method: api.RRF}, {Method: api.RRF, K: new(20.0)}, {Method: api.RRF, K: new(5.0)}, {Method: api.RRF, K: new(1.0)},
		{Method: api.Weighted}, {Method: api.Weighted, Normalizer: api.Distribution},
	}
	for _, depth := range []*int{nil, new(50), new(20), new(tunedCandidates)} {
		for _, fusion := range methods {
			for _, weights := range [][2]float64{{1, 1}, {1.5, 1}, {1, 1.5}, {2.5, 1}, {1, 2.5}, {5, 1}, {1, 5}, {20, 1}, {1, 20}} {
				if weights[0] != weights[1] {
					fusion.Weights = api.Sides[float64]{Keyword: &weights[0], Vector: &weights[1]}
				}
				settings = append(settings, api.Defaults{Fusion: fusion, Candidates: api.Sides[int]{Keyword: depth, Vector: depth}})
			}
		}
	}
	// The reranker is asked once, so it can be tried only on the candidates that it was given.
	for _, depth := range []int{5, 10, 20, 30, tunedRerankDepth} {
		if rerank {
			settings = append(settings, api.Defaults{Fusion: current.Fusion, Candidates: current.Candidates, Rerank: new(true), RerankDepth: depth})
		}
	}
	return settings
}
