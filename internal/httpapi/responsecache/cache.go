// Package responsecache caches encoded GraphQL responses that are the same for every caller.
//
// The key is the raw request, so a hit needs no decoding. A response is cacheable only if
// the resolver of each of its root fields has called cachehint.MarkCacheable. Entries have
// no TTL: an entry is valid until the version of one of those fields changes.
package responsecache

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/foyer/foyer/internal/platform/cachehint"
)

const (
	capacityBytes    = 64 << 20
	maxRequestBytes  = 8 << 10
	maxResponseBytes = 64 << 10
	// overheadBytes estimates the size of an Entry, and of each validator with the values that it captures.
	overheadBytes       = 512
	admissionFilterSize = 1 << 17
)

// Cache is a response cache of bounded size. It is safe for concurrent use.
type Cache struct {
	seed    maphash.Seed
	entries *otter.Cache[uint64, *Entry]
	// admissionFilter contains the fingerprints of recent keys. A response is stored only on its
	// second occurrence, so that a request that never repeats causes no copy and no eviction.
	admissionFilter [admissionFilterSize]atomic.Uint32
}

// Key identifies a request. The zero Key denotes a request that is not cacheable.
type Key struct {
	hash    uint64
	method  string
	request []byte
}

// IsCacheable reports whether a response may be stored under k.
func (k Key) IsCacheable() bool { return k.request != nil }

// Entry is a cached response. It is shared between requests and must not be modified.
type Entry struct {
	Body       []byte
	RootFields []string

	// Every GC cycle scans all entries, so each has as few heap objects as possible:
	// key.request shares an array with Body, and a single validator is stored inline.
	key             Key
	validators      []cachehint.Validator
	inlineValidator [1]cachehint.Validator
}

// New returns an empty Cache.
func New() *Cache {
	return &Cache{
		seed: maphash.MakeSeed(),
		entries: otter.Must(&otter.Options[uint64, *Entry]{
			MaximumWeight: capacityBytes,
			Weigher: func(_ uint64, entry *Entry) uint32 {
				return uint32(len(entry.key.request) + len(entry.Body) + overheadBytes*(1+len(entry.validators)))
			},
		}),
	}
}

// NewKey returns the Key for an HTTP method and request, which is a POST's body or a GET's query
// string. The Key aliases request. It is the zero Key if request exceeds maxRequestBytes.
func (c *Cache) NewKey(method string, request []byte) Key {
	if len(request) > maxRequestBytes {
		return Key{}
	}
	return Key{maphash.Bytes(c.seed, request), method, request}
}

// Get returns the valid entry for key, or nil. On a hit it calls RecordHit on the entry's validators.
func (c *Cache) Get(key Key) *Entry {
	entry, ok := c.entries.GetIfPresent(key.hash)
	if !ok || entry.key.method != key.method || !bytes.Equal(entry.key.request, key.request) || !areAllValid(entry.validators) {
		return nil
	}
	for _, validator := range entry.validators {
		validator.RecordHit()
	}
	return entry
}

// MaybeSet stores a copy of body, a response without errors, if it is at most maxResponseBytes,
// all of collector's validators are valid, and the admission filter contains key.
func (c *Cache) MaybeSet(key Key, collector *Collector, rootFields []string, body []byte) {
	if !key.IsCacheable() || len(body) > maxResponseBytes {
		return
	}
	validators := make([]cachehint.Validator, 0, 4) // on the stack for up to four root fields
	for _, validator := range collector.validators {
		validators = append(validators, *validator)
	}
	if !areAllValid(validators) || !c.admitKey(key) {
		return
	}
	data := slices.Concat(key.request, body)
	key.request, body = data[:len(key.request)], data[len(key.request):]
	entry := &Entry{Body: body, RootFields: rootFields, key: key}
	entry.validators = append(entry.inlineValidator[:0], validators...)
	c.entries.Set(key.hash, entry)
}

// admitKey adds key to the admission filter, and reports whether it was already present.
func (c *Cache) admitKey(key Key) bool {
	fingerprint := uint32(key.hash >> 32)
	return c.admissionFilter[key.hash%admissionFilterSize].Swap(fingerprint) == fingerprint
}

// areAllValid is false for an empty list, since nothing could invalidate such an entry.
func areAllValid(validators []cachehint.Validator) bool {
	for _, validator := range validators {
		if !validator.IsValid() {
			return false
		}
	}
	return len(validators) > 0
}
