package mail

import (
	"context"
	"errors"
)

// ErrRejected is wrapped by a permanent delivery failure, such as an unknown mailbox. The caller must not retry.
var ErrRejected = errors.New("message permanently rejected")

// Transport delivers messages. It is safe for concurrent use, and applies its own timeouts.
type Transport interface {
	Send(ctx context.Context, from SenderIdentity, m Message) error
}
