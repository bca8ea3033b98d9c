package rdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

// Keys are copied with the commands of their type. The format of DUMP differs
// between Redis and Valkey, serializes a whole key at once, and needs the ACL
// category @dangerous to restore.

// copyBatchSize is the number of elements that one command reads or writes.
const copyBatchSize = 128

// keyType names the commands that read and write one type of key.
type keyType struct{ read, write string }

var keyTypes = map[string]keyType{
	"string": {"get", "set"},
	"hash":   {"hscan", "hset"},
	"set":    {"sscan", "sadd"},
	"zset":   {"zscan", "zadd"},
	"stream": {"xrange", "xadd"},
}

// keyElement is one value, field, member or entry, as the arguments that write it.
type keyElement = []any

// CopyKey makes key in target equal to key in source, TTL included. It writes no elements if they are equal already.
func CopyKey(ctx context.Context, source, target *Client, key string) error {
	ttlReadAt := time.Now()
	ttlMillis, ttlErr := source.Do(ctx, "pttl", key).Int64()
	typeName, typeErr := source.Do(ctx, "type", key).Text()
	if err := cmp.Or(ttlErr, typeErr); err != nil || typeName == "none" { // It has expired.
		return err
	}
	kind, isSupported := keyTypes[typeName]
	if !isSupported {
		return fmt.Errorf("key %q has type %s, which cannot be copied", key, typeName)
	}

	targetTypeName, err := target.Do(ctx, "type", key).Text()
	var isEqual bool
	if err == nil && targetTypeName == typeName {
		isEqual, err = isKeyEqual(ctx, source, target, key, kind)
	}
	if err == nil && !isEqual && targetTypeName != "none" {
		err = target.Do(ctx, "unlink", key).Err()
	}
	if err == nil && !isEqual {
		err = source.readKey(ctx, key, kind, func(batch []keyElement) error { return target.writeElements(ctx, key, kind, batch) })
	}
	if err == nil && typeName == "stream" {
		err = copyLastStreamID(ctx, source, target, key)
	}
	switch {
	case err != nil:
		return err
	case ttlMillis >= 0:
		// A TTL that has elapsed deletes the key, of which only a part may have been read.
		return target.Do(ctx, "pexpire", key, ttlMillis-time.Since(ttlReadAt).Milliseconds()).Err()
	case isEqual:
		return target.Do(ctx, "persist", key).Err()
	}
	return nil
}

// readKey passes a key's elements to visit, in batches that are not empty.
func (c *Client) readKey(ctx context.Context, key string, kind keyType, visit func([]keyElement) error) error {
	switch kind.read {
	case "get":
		value, err := c.Do(ctx, kind.read, key).Text()
		if err != nil {
			return IgnoreNil(err)
		}
		return visit([]keyElement{{value}})
	case "xrange":
		return c.readStream(ctx, key, visit)
	}
	elementSize := 2
	if kind.read == "sscan" {
		elementSize = 1
	}
	for cursor := "0"; ; {
		page := Decode(c.Do(ctx, kind.read, key, cursor, "count", copyBatchSize)).Tuple(2)
		values := appendStrings(nil, page.At(1).Texts())
		if cursor = page.At(0).Text(); page.Err() != nil {
			return page.Err()
		}
		if kind.read == "zscan" {
			slices.Reverse(values) // ZADD takes the score before the member.
		}
		if len(values) > 0 {
			if err := visit(slices.Collect(slices.Chunk(values, elementSize))); err != nil {
				return err
			}
		}
		if cursor == "0" {
			return nil
		}
	}
}

func (c *Client) readStream(ctx context.Context, key string, visit func([]keyElement) error) error {
	for start := "-"; ; {
		entries := Decode(c.Do(ctx, "xrange", key, start, "+", "count", copyBatchSize))
		batch := make([]keyElement, entries.Len())
		for i := range batch {
			entry := entries.At(i).Tuple(2)
			id := entry.At(0).Text()
			batch[i], start = appendStrings(keyElement{id}, entry.At(1).Texts()), "("+id
		}
		if err := entries.Err(); err != nil || len(batch) == 0 {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

func (c *Client) writeElements(ctx context.Context, key string, kind keyType, batch []keyElement) error {
	if kind.write != "xadd" {
		return c.Do(ctx, kind.write, key, slices.Concat(batch...)...).Err()
	}
	pipe := c.redis.Pipeline() // XADD takes one entry
	for _, entry := range batch {
		pipe.Do(ctx, append([]any{kind.write, key}, entry...)...)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// copyLastStreamID prevents target from reusing the ID of a deleted entry.
func copyLastStreamID(ctx context.Context, source, target *Client, key string) error {
	info, err := source.redis.XInfoStream(ctx, key).Result()
	if err != nil {
		return err
	}
	if info.Length == 0 { // XSETID needs the key to exist
		if err := target.Do(ctx, "unlink", key).Err(); err != nil {
			return err
		}
		return target.Do(ctx, "xadd", key, "maxlen", 0, info.LastGeneratedID, "", "").Err()
	}
	return target.Do(ctx, "xsetid", key, info.LastGeneratedID).Err()
}

// isKeyEqual reports whether key has the same elements in source and target. It may
// report false for equal keys, if a scan returns an element twice.
func isKeyEqual(ctx context.Context, source, target *Client, key string, kind keyType) (bool, error) {
	sourceSum, sourceErr := source.sumElements(ctx, key, kind)
	targetSum, targetErr := target.sumElements(ctx, key, kind)
	return sourceSum == targetSum, cmp.Or(sourceErr, targetErr)
}

// sumElements adds up the digests of a key's elements, so their order does not matter.
func (c *Client) sumElements(ctx context.Context, key string, kind keyType) (sum [2]uint64, err error) {
	err = c.readKey(ctx, key, kind, func(batch []keyElement) error {
		for _, element := range batch {
			elementDigest := sha256.Sum256(fmt.Appendf(nil, "%q", element))
			sum[0] += binary.BigEndian.Uint64(elementDigest[:])
			sum[1] += binary.BigEndian.Uint64(elementDigest[8:])
		}
		return nil
	})
	return sum, err
}
