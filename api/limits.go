package api

// Limits on what a client may send.
const (
	MaxCollections = 1000

	MaxPutBytes      = 64 << 20 // the body of one put, uploaded or not
	MaxIDBytes       = 1024
	MaxTitleBytes    = 4096
	MaxMetadataBytes = 64 << 10
	MaxMetadataDepth = 8
	MaxChunks        = 200_000 // in one document
	MaxDimensions    = 8192

	MaxQueryBytes       = 32 << 10
	MaxFilterDepth      = 16
	MaxFilterConditions = 1000
	MaxFilterValues     = 100_000
	MaxCandidates       = 1000 // on each side
	MaxLimit            = 1000
	MaxRerankDepth      = 1000
	MaxNeighbors        = 20
	MaxTimeoutMS        = 600_000
)
