package rdb

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// commandHeaderLength counts the arguments before the keys: EVALSHA, the hash, and the key count.
const commandHeaderLength = 3

// Call is one invocation of a Script. Bind each declared parameter exactly once, by name and in any
// order, and pass the call to Client.Eval. If a parameter is unknown, of the wrong type, bound twice
// or left unbound, Eval fails without sending anything. A Call cannot be reused.
type Call struct {
	script               *Script
	command              []any  // the header, the keys and the arguments
	keyCount             int    // with the elements of key lists
	boundMask            uint64 // bit i is set if script.params[i] is bound
	shouldWaitForReplica bool
	result               replyState // contains the first binding error until the call runs
}

// NewCall returns a call of s with no parameter bound.
func (s *Script) NewCall() *Call {
	return &Call{
		script:   s,
		command:  make([]any, commandHeaderLength+s.keyCount+s.argCount),
		keyCount: s.keyCount,
		result:   replyState{source: s.name},
	}
}

// Key binds a parameter declared with Keys.
func (c *Call) Key(name, key string) *Call {
	c.bind(name, keyParam, key)
	return c
}

// Arg binds a parameter declared with Strings, Numbers or Bools.
func (c *Call) Arg(name string, value any) *Call {
	switch typed := value.(type) {
	case string, []byte:
		c.bind(name, stringParam, value)
	case int, int64, float64:
		c.bind(name, numberParam, value)
	case time.Duration:
		c.bind(name, numberParam, typed.Milliseconds())
	case time.Time:
		c.bind(name, numberParam, typed.UnixMilli())
	case bool:
		c.bind(name, boolParam, value)
	default:
		c.fail("parameter %s: unsupported type %T", name, value)
	}
	return c
}

// KeyList binds a parameter declared with KeyLists.
func (c *Call) KeyList(name string, keys []string) *Call {
	if index := c.bind(name, keyListParam, c.keyCount+1); index >= 0 {
		c.command[index+1] = c.keyCount + len(keys)
		c.command = slices.Insert(c.command, commandHeaderLength+c.keyCount, appendStrings(nil, keys)...)
		c.keyCount += len(keys)
	}
	return c
}

// StringList binds a parameter declared with StringLists. Lua limits a list to about 8,000 values.
func (c *Call) StringList(name string, values []string) *Call {
	argCount := len(c.command) - commandHeaderLength - c.keyCount
	if index := c.bind(name, stringListParam, argCount+1); index >= 0 {
		c.command[index+1] = argCount + len(values)
		c.command = appendStrings(c.command, values)
	}
	return c
}

// WaitForReplica makes Eval wait until a replica acknowledges the call, if its master has any.
// Otherwise the reply's error is ErrNotReplicated.
func (c *Call) WaitForReplica() *Call {
	c.shouldWaitForReplica = true
	return c
}

// bind stores value in the slot of the named parameter, and returns its index in c.command, or -1.
func (c *Call) bind(name string, kind paramKind, value any) int {
	i := c.script.findParam(name)
	switch {
	case i < 0:
		c.fail("parameter %s is not declared", name)
	case c.script.params[i].kind != kind:
		c.fail("parameter %s is a %s, but was bound to a %s", name, c.script.params[i].kind, kind)
	case c.boundMask&(1<<i) != 0:
		c.fail("parameter %s is bound twice", name)
	default:
		c.boundMask |= 1 << i
		index := commandHeaderLength + c.script.params[i].index
		if kind != keyParam {
			index += c.keyCount
		}
		c.command[index] = value
		return index
	}
	return -1
}

// checkBindings returns the first binding error, or an error for the first unbound parameter.
func (c *Call) checkBindings() error {
	if i := bits.TrailingZeros64(^c.boundMask); i < len(c.script.params) {
		c.fail("parameter %s is not bound", c.script.params[i].name)
	}
	return c.result.err
}

func (c *Call) fail(format string, args ...any) {
	if c.result.err == nil {
		c.result.err = fmt.Errorf("script %s: %w", c.script.name, fmt.Errorf(format, args...))
	}
}

// getRoutingKey returns the first key, or "" if it is not bound.
func (c *Call) getRoutingKey() string {
	key, _ := c.command[commandHeaderLength].(string)
	return key
}

func (c *Call) newEvalSHACommand(ctx context.Context) *redis.Cmd {
	return c.newCommand(ctx, "evalsha", c.script.hash)
}

func (c *Call) newEvalCommand(ctx context.Context) *redis.Cmd {
	return c.newCommand(ctx, "eval", c.script.source)
}

func (c *Call) newCommand(ctx context.Context, commandName, script any) *redis.Cmd {
	c.command[0], c.command[1], c.command[2] = commandName, script, c.keyCount
	cmd := redis.NewCmd(ctx, c.command...)
	cmd.SetFirstKeyPos(commandHeaderLength)
	return cmd
}

// Eval runs call in a shared pipeline, so its script must be short. It sends the script's
// hash, and the source only if Redis has not cached it.
func (c *Client) Eval(ctx context.Context, call *Call) Reply {
	key := call.getRoutingKey()
	if call.script.isIdempotent && key != "" {
		c.bindIdempotencyParams(call)
	}
	if call.checkBindings() != nil {
		return Reply{state: &call.result}
	}
	var cmd *redis.Cmd
	if call.shouldWaitForReplica && c.canWaitForReplica(ctx, key) {
		cmd = c.evalReplicated(ctx, call)
	} else {
		cmd = call.newEvalSHACommand(ctx)
		if err := c.Send(ctx, key, cmd); err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
			cmd = call.newEvalCommand(ctx)
			_ = c.Send(ctx, key, cmd)
		}
	}
	call.result.err = cmd.Err()
	return Reply{value: cmd.Val(), state: &call.result}
}

func appendStrings(command []any, values []string) []any {
	command = slices.Grow(command, len(values))
	for _, value := range values {
		command = append(command, value)
	}
	return command
}
