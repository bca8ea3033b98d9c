package rdb

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

// ErrUnexpectedReply is wrapped by the error for a reply of the wrong type or length.
var ErrUnexpectedReply = errors.New("unexpected reply from Redis")

// Reply decodes a reply, or one of its elements. Errors are sticky, as in bufio.Scanner: an
// accessor that finds the wrong type or length returns a zero value and records an error, which
// is shared by the whole reply. So decode first, and check Err before using any value.
type Reply struct {
	value any
	state *replyState
}

type replyState struct {
	source string // the name of the script or command
	err    error
}

// Decode returns the Reply of a command that has run.
func Decode(cmd *redis.Cmd) Reply {
	return Reply{cmd.Val(), &replyState{cmd.Name(), cmd.Err()}}
}

// DecodeSlice is Decode for commands such as HMGET.
func DecodeSlice(cmd *redis.SliceCmd) Reply {
	return Reply{cmd.Val(), &replyState{cmd.Name(), cmd.Err()}}
}

// NewErrorReply returns the Reply of a call that was rejected with err before it was sent.
func NewErrorReply(err error) Reply { return Reply{state: &replyState{err: err}} }

// Err returns the call's error, or else the first decoding error. A nil reply is an error; see MapNil.
func (r Reply) Err() error { return r.state.err }

// MapNil makes Err return err, which must not be nil, if the whole reply is nil.
func (r Reply) MapNil(err error) Reply {
	if r.state.err != nil && IsNil(r.state.err) {
		r.state.err = err
	}
	return r
}

// Text decodes a string.
func (r Reply) Text() string { return decodeAs[string](r, "a string") }

// OptionalText decodes a string, or a nil element as "".
func (r Reply) OptionalText() string {
	if r.value == nil {
		return ""
	}
	return r.Text()
}

// Enum decodes a string that is one of values.
func (r Reply) Enum(values ...string) string {
	text := r.Text()
	if !slices.Contains(values, text) {
		r.fail(fmt.Sprintf("one of %q", values))
		return ""
	}
	return text
}

// Int64 decodes an integer.
func (r Reply) Int64() int64 { return decodeAs[int64](r, "an integer") }

// Int decodes an integer.
func (r Reply) Int() int { return int(r.Int64()) }

// Bool decodes the integer 0 or 1.
func (r Reply) Bool() bool {
	number := r.Int64()
	if number != 0 && number != 1 {
		r.fail("0 or 1")
	}
	return number == 1
}

// Len returns the length of an array.
func (r Reply) Len() int { return len(decodeAs[[]any](r, "an array")) }

// Tuple requires an array of exactly length elements, and returns r.
func (r Reply) Tuple(length int) Reply {
	if r.Len() != length {
		r.fail(fmt.Sprintf("an array of length %d", length))
		return Reply{state: r.state}
	}
	return r
}

// At returns the element of an array at index, from 0.
func (r Reply) At(index int) Reply {
	elements := decodeAs[[]any](r, "an array")
	if index >= len(elements) {
		r.fail(fmt.Sprintf("an array with index %d", index))
		return Reply{state: r.state}
	}
	return Reply{elements[index], r.state}
}

// Texts decodes an array of strings.
func (r Reply) Texts() []string {
	texts := make([]string, r.Len())
	for i := range texts {
		texts[i] = r.At(i).Text()
	}
	return texts
}

// Pairs iterates over an array of alternating names and values, as HGETALL returns to a script.
func (r Reply) Pairs(yield func(name, value string) bool) {
	for i := 0; i < r.Len(); i += 2 {
		if !yield(r.At(i).Text(), r.At(i+1).Text()) {
			return
		}
	}
}

func decodeAs[T any](r Reply, expected string) T {
	value, ok := r.value.(T)
	if !ok {
		r.fail(expected)
	}
	return value
}

// fail records a decoding error, which names types and never values: a reply may contain secrets.
// ErrNotReplicated comes with a reply that callers act on, so a decoding error replaces it.
func (r Reply) fail(expected string) {
	if r.state.err != nil && !errors.Is(r.state.err, ErrNotReplicated) {
		return
	}
	actual := fmt.Sprintf("%T", r.value)
	if elements, ok := r.value.([]any); ok {
		actual = fmt.Sprintf("an array of length %d", len(elements))
	}
	r.state.err = fmt.Errorf("%w: %s: expected %s, actual %s", ErrUnexpectedReply, r.state.source, expected, actual)
}
