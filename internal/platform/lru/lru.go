// Package lru provides caches that share one memory budget, and evict the least recently used entry of any of them.
//
// Unlike a cache with an admission policy, it always accepts a new entry, and evicts synchronously.
// That suits values that take long to load and grow in place.
package lru

import (
	"container/list"
	"sync"
)

// Budget is the memory limit of a set of caches. It is safe for concurrent use.
type Budget struct {
	maxBytes int

	mu            sync.Mutex // also guards the entries of each Cache
	usedBytes     int
	evictionCount int
	entries       list.List // of *entry, the most recently used first
}

type entry struct {
	value     any
	sizeBytes int
	unlink    func() // removes the entry from its Cache
}

// NewBudget returns a Budget of maxBytes.
func NewBudget(maxBytes int) *Budget { return &Budget{maxBytes: maxBytes} }

// UsedBytes returns the total size of the entries.
func (b *Budget) UsedBytes() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.usedBytes
}

// EvictionCount returns the number of entries that have been evicted.
func (b *Budget) EvictionCount() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.evictionCount
}

// resize sets the size of an entry, and evicts others until the total is within the limit. So an
// entry that exceeds the limit by itself remains until another is resized. The caller must hold b.mu.
func (b *Budget) resize(element *list.Element, sizeBytes int) {
	resized := element.Value.(*entry)
	b.usedBytes += sizeBytes - resized.sizeBytes
	resized.sizeBytes = sizeBytes
	b.entries.MoveToFront(element)
	for b.usedBytes > b.maxBytes && b.entries.Len() > 1 {
		b.remove(b.entries.Back())
		b.evictionCount++
	}
}

// remove requires b.mu to be held.
func (b *Budget) remove(element *list.Element) {
	removed := b.entries.Remove(element).(*entry)
	removed.unlink()
	b.usedBytes -= removed.sizeBytes
}

// Cache maps keys to values that count against a Budget. It is safe for concurrent use.
type Cache[K, V comparable] struct {
	budget   *Budget
	elements map[K]*list.Element
}

// NewCache returns an empty Cache.
func NewCache[K, V comparable](budget *Budget) *Cache[K, V] {
	return &Cache[K, V]{budget: budget, elements: map[K]*list.Element{}}
}

// GetOrAdd returns the value of key, and marks it as used. If there is none, it adds the
// results of newEntry with size 0. Their key must equal key, and can be a copy that retains less memory.
func (c *Cache[K, V]) GetOrAdd(key K, newEntry func() (K, V)) V {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	if value, ok := c.get(key); ok {
		return value
	}
	storedKey, value := newEntry()
	c.add(storedKey, value)
	return value
}

// Get returns the value of key, and marks it as used.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	return c.get(key)
}

// get requires c.budget.mu to be held.
func (c *Cache[K, V]) get(key K) (value V, ok bool) {
	if element := c.elements[key]; element != nil {
		c.budget.entries.MoveToFront(element)
		return element.Value.(*entry).value.(V), true
	}
	return value, false
}

// Put adds or replaces the entry for key.
func (c *Cache[K, V]) Put(key K, value V, sizeBytes int) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	element := c.elements[key]
	if element == nil {
		element = c.add(key, value)
	}
	element.Value.(*entry).value = value
	c.budget.resize(element, sizeBytes)
}

// Remove removes the entry for key, if there is one.
func (c *Cache[K, V]) Remove(key K) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	if element := c.elements[key]; element != nil {
		c.budget.remove(element)
	}
}

// add requires c.budget.mu to be held, and key to be absent.
func (c *Cache[K, V]) add(key K, value V) *list.Element {
	c.elements[key] = c.budget.entries.PushFront(&entry{value: value, unlink: func() { delete(c.elements, key) }})
	return c.elements[key]
}

// Peek returns the value of key without marking it as used.
func (c *Cache[K, V]) Peek(key K) (value V, ok bool) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	if element := c.elements[key]; element != nil {
		return element.Value.(*entry).value.(V), true
	}
	return value, false
}

// SetSize sets the size of the entry for key, unless value has been evicted from it.
func (c *Cache[K, V]) SetSize(key K, value V, sizeBytes int) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	if element := c.elements[key]; element != nil && element.Value.(*entry).value.(V) == value {
		c.budget.resize(element, sizeBytes)
	}
}
