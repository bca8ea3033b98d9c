package rdb

import (
	_ "embed"
	"strings"
	"time"
)

// Idempotency protocol
//
// If a connection fails after a command was written, go-redis resends the command, so Redis may
// execute one call several times. A script whose second execution would change data again, or
// would reply differently, declares Idempotent and wraps its body in runIdempotent.
//
// Steps:
//
//  1. Eval generates a random idempotency key in the slot of the script's first key. It does so
//     once per call, so every resend carries the same key.
//  2. If the key exists, the script returns the reply stored there, and writes nothing.
//  3. Otherwise it runs its body, and stores a non-nil reply under the key for IdempotencyTTL.
//
// A script that can compute a string reply before it makes its change may call claimIdempotencyKey
// between the two instead, which does steps 2 and 3 in one command.
//
// Commit point: step 3. The change and the key are written by one script, so they are persisted
// and replicated together.
//
// Invariants:
//
//   - The body returns a non-nil reply at most once per call. A nil reply is not stored, so a
//     body returns nil only if it changed nothing.
//   - The key outlives every resend. A call is sent for at most 2 × Timeout (EVALSHA, and EVAL
//     after NOSCRIPT), and IdempotencyTTL is 3 × Timeout.
//   - The protocol covers resends within one call. A caller that repeats a failed call gets a
//     new key, and must tolerate a second execution.
//
// Failures:
//
//   - The request is lost: the resend is the first execution.
//   - The reply is lost: the resend returns the stored reply.
//   - Timeout expires, or the client crashes: the body ran once or not at all, and the key expires.
//   - A failover loses the change: it loses the key too, so a resend applies the change to the new
//     master. A call that has returned already is protected only by Call.WaitForReplica.

//go:embed idempotency.lua
var runIdempotentSource string

//go:embed idempotency_claim.lua
var claimSource string

// selectIdempotencyFunction returns the name and the definition of the function that a script's source uses.
func selectIdempotencyFunction(source string) (name, definition string) {
	if strings.Contains(source, "claimIdempotencyKey(") {
		return "claimIdempotencyKey", claimSource
	}
	return "runIdempotent", runIdempotentSource
}

// Idempotent makes runIdempotent or claimIdempotencyKey available to a script. Eval binds its parameters.
var Idempotent = Params{{"idempotencyKey", keyParam}, {"idempotencyTTL", stringParam}}

// IdempotencyTTL returns a duration that outlasts every resend of a command.
func (c *Client) IdempotencyTTL() time.Duration { return 3 * c.timeout }

func (c *Client) bindIdempotencyParams(call *Call) {
	// The TTL is only passed on to SET, so it skips Lua's conversion to a number and back.
	call.Key("idempotencyKey", c.keys.NewIdempotencyKey(call.getRoutingKey())).
		bind("idempotencyTTL", stringParam, c.IdempotencyTTL().Milliseconds())
}
