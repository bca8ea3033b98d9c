package mail

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/textproto"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serverScript describes an SMTP server without extensions. Its maps are keyed by command, or by "." for the end of the body.
type serverScript struct {
	replies map[string]string
	delays  map[string]time.Duration
}

// sendToScript sends m over an in-memory connection on a fake clock, and returns Send's error.
func sendToScript(t *testing.T, script serverScript, m Message) (err error) {
	synctest.Test(t, func(t *testing.T) {
		clientConn, serverConn := net.Pipe()
		transport, parseErr := NewSMTP("smtp://localhost")
		require.NoError(t, parseErr)
		transport.dial = func(context.Context, string, string) (net.Conn, error) { return clientConn, nil }
		result := make(chan error, 1)
		go func() { result <- transport.Send(t.Context(), testSender, m) }()
		script.serveConnection(textproto.NewConn(serverConn))
		err = <-result
	})
	return err
}

func (s serverScript) serveConnection(conn *textproto.Conn) {
	defaultReplies := map[string]string{"": "220 ready", "DATA": "354 continue", "QUIT": "221 bye"}
	for command := ""; ; {
		time.Sleep(s.delays[command])
		reply := cmp.Or(s.replies[command], defaultReplies[command], "250 ok")
		if conn.PrintfLine("%s", reply) != nil {
			return
		}
		var err error
		if strings.HasPrefix(reply, "354") {
			command = "."
			_, err = conn.ReadDotBytes()
		} else {
			command, err = conn.ReadLine()
			command, _, _ = strings.Cut(command, " ")
		}
		if err != nil {
			return
		}
	}
}

func TestSend_WaitsForSlowServer(t *testing.T) {
	for _, delays := range []map[string]time.Duration{
		{".": 17 * time.Second},
		{".": 9 * time.Minute},
		{"": 17 * time.Second, "MAIL": 50 * time.Second, "RCPT": 50 * time.Second, "DATA": 50 * time.Second},
		{"QUIT": time.Hour},
	} {
		assert.NoError(t, sendToScript(t, serverScript{delays: delays}, resetMessage), delays)
	}
}

func TestSend_TimeoutIsRetryable(t *testing.T) {
	for command, delay := range map[string]time.Duration{"": 2 * time.Minute, "RCPT": 2 * time.Minute, ".": 11 * time.Minute} {
		err := sendToScript(t, serverScript{delays: map[string]time.Duration{command: delay}}, resetMessage)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded, command)
		assert.NotErrorIs(t, err, ErrRejected, command)
	}
}

// The replies and their classes are model-labelled.
func TestSend_ClassifiesReplies(t *testing.T) {
	for _, c := range []struct {
		command, reply string
		isPermanent    bool
	}{
		{"RCPT", "550 5.1.1 <a@example.com>: User unknown in relay recipient table", true},
		{"RCPT", "556 5.1.10 null MX", true},
		{"RCPT", "550 5.1.10 RESOLVER.ADR.RecipientNotFound", true},
		{"RCPT", "556 domain does not accept mail", true},
		{"RCPT", "550-5.2.1 inactive\r\n550 5.2.1 see the help page", true},
		{"RCPT", "553 5.6.7 ASCII only", true},
		{"RCPT", "550 No such user here", true},
		{"RCPT", "550 <relay@example.com>: mailbox unavailable", true},
		{"RCPT", "501 malformed", true},
		{".", "554 5.7.1 spam", true},
		{".", "552 too big", true},

		{"RCPT", "550 relay not permitted", false},
		{"RCPT", "550 5.0.0 relay not permitted", false},
		{"RCPT", "550 relay not permitted for 5.1.1.9", false},
		{"RCPT", "550 5.1.1.9 is blocked", false},
		{"RCPT", "553 that domain is not in rcpthosts", false},
		{"RCPT", "554 5.7.1 invalid recipient for this client", false},
		{"RCPT", "553 5.1.8 domain does not exist", false},
		{"RCPT", "550 5.1.0 Sender address rejected: User unknown", false},
		{"RCPT", "550 denied", false},
		{"RCPT", "550 IP address not allowed", false},
		{"RCPT", "553 From address does not exist", false},
		{"RCPT", "550 Your account is disabled", false},
		{"RCPT", "550 Reverse DNS does not exist", false},
		{"RCPT", "501 Invalid HELO name", false},
		{"RCPT", "550 No such person at this address", true},
		{"RCPT", "530 authentication required", false},
		{"RCPT", "450 4.1.1 user unknown", false},
		{"", "554 no service", false},
		{"MAIL", "550 5.1.1 no such user", false},
		{"DATA", "554 not now", false},
		{".", "451 4.3.0 queue error", false},
	} {
		err := sendToScript(t, serverScript{replies: map[string]string{c.command: c.reply}}, resetMessage)
		require.ErrorContains(t, err, c.reply[:3])
		assert.Equal(t, c.isPermanent, errors.Is(err, ErrRejected), c)
	}
}

func TestSend_RejectsNonASCIILocalPartWithoutSMTPUTF8(t *testing.T) {
	m := resetMessage
	m.To = "ming@例子.中国"
	assert.NoError(t, sendToScript(t, serverScript{}, m))
	m.To = "小明@example.com"
	assert.ErrorIs(t, sendToScript(t, serverScript{}, m), ErrRejected)
}

func FuzzIsBadMailbox_StatusCodeOverridesText(f *testing.F) {
	for _, seed := range []string{"", "no such user", "relay denied", "5.1.1", "a@b\n5.7.1", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.False(t, isBadMailbox(&textproto.Error{Code: 450, Msg: text}))
		require.False(t, isBadMailbox(&textproto.Error{Code: 550, Msg: "5.7.1 " + text}))
		require.True(t, isBadMailbox(&textproto.Error{Code: 550, Msg: "5.1.1 " + text}))
	})
}
