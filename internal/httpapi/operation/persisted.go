package operation

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/maypok86/otter/v2"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// PersistedQueryNotFound is the error code for an unknown hash. The client then resends
// the hash with the document's text.
const PersistedQueryNotFound = "PERSISTED_QUERY_NOT_FOUND"

const persistedCacheBytes = 8 << 20

// PersistedQuery is the request extension of Apollo's automatic persisted queries.
type PersistedQuery struct {
	Version int    `json:"version"`
	Hash    string `json:"sha256Hash"`
}

func newPersistedQueryCache() *otter.Cache[string, string] {
	return otter.Must(&otter.Options[string, string]{
		MaximumWeight: persistedCacheBytes,
		Weigher:       func(_, text string) uint32 { return uint32(256 + len(text)) },
	})
}

// resolveDocumentText returns the query of req, or the persisted query that its hash identifies.
func (p *Preparer) resolveDocumentText(req *Request) (string, *gqlerror.Error) {
	persisted := req.Extensions.PersistedQuery
	switch {
	case persisted == nil:
		return req.Query, nil
	case persisted.Version != 1:
		return "", newBadInputError("persistedQuery.version must be 1.")
	case req.Query == "":
		text, ok := p.persistedQueries.GetIfPresent(strings.ToLower(persisted.Hash))
		if !ok {
			// Clients match this message.
			return "", newRequestError(PersistedQueryNotFound, "PersistedQueryNotFound")
		}
		return text, nil
	}
	sum := sha256.Sum256([]byte(req.Query))
	if !strings.EqualFold(persisted.Hash, hex.EncodeToString(sum[:])) {
		return "", newBadInputError("persistedQuery.sha256Hash is not the SHA-256 of the query.")
	}
	return req.Query, nil
}

// storePersistedQuery caches the query of req, if req registers one. Its hash and document
// must have been validated.
func (p *Preparer) storePersistedQuery(req *Request) {
	if req.RegistersPersistedQuery() {
		p.persistedQueries.Set(strings.ToLower(req.Extensions.PersistedQuery.Hash), req.Query)
	}
}

// RegistersPersistedQuery reports whether r has both a hash and the query to store under it.
func (r *Request) RegistersPersistedQuery() bool {
	return r.Extensions.PersistedQuery != nil && r.Query != ""
}
