package mail

import (
	"errors"
	"net/textproto"
	"regexp"
)

var (
	// enhancedStatus matches an RFC 3463 status code, which starts the text of a reply.
	enhancedStatus = regexp.MustCompile(`^5\.\d{1,3}\.\d{1,3}(\s|$)`)
	// recipientStatus matches the codes that concern only the recipient: its address
	// (5.1.1 to 5.1.4, 5.1.6), a null MX (5.1.10), its mailbox (5.2.x) and non-ASCII text in it (5.6.7).
	recipientStatus = regexp.MustCompile(`^5\.(1\.([1-46]|10)|2\.\d+|6\.7)\b`)
	// senderStatus matches the codes for the sender's address (5.1.7, 5.1.8) and for policy (5.7.x).
	senderStatus = regexp.MustCompile(`^5\.(1\.[78]|7\.\d+)\b`)

	// The phrases are model-labelled, and are used only if the status code is inconclusive.
	senderPhrase    = regexp.MustCompile(`(?i)relay|sender|auth|rcpthosts|\b(from|ip|helo|ehlo|dns|client|your)\b`)
	recipientPhrase = regexp.MustCompile(`(?i)(no such|unknown|invalid|bad) (user|person|mailbox|recipient|address)|` +
		`(user|mailbox|recipient|address|account) (is |name )?(unknown|not found|unavailable|disabled|full|not allowed)|` +
		`not exist|no mailbox|unroute?able`)
	// quotedAddress matches an address that the server echoes. Its text is user input, so it must not affect the classification.
	quotedAddress = regexp.MustCompile(`\S*@\S*`)
)

// getPermanentReply returns the 5xx reply in err, or nil.
func getPermanentReply(err error) *textproto.Error {
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code/100 == 5 {
		return reply
	}
	return nil
}

// isBadMailbox reports whether err, from RCPT TO, rejects the recipient permanently.
// Servers also use 550 and 553 for rejections that the operator can fix while the mail is
// queued, such as "relay not permitted", so a reply that does not name its cause is retried.
func isBadMailbox(err error) bool {
	reply := getPermanentReply(err)
	if reply == nil {
		return false
	}
	switch status := enhancedStatus.FindString(reply.Msg); {
	case recipientStatus.MatchString(status), reply.Code == 556: // RFC 7505
		return true
	case senderStatus.MatchString(status):
		return false
	}
	text := quotedAddress.ReplaceAllString(reply.Msg, "")
	// 501 is a syntax error in the command's only argument.
	return !senderPhrase.MatchString(text) && (reply.Code == 501 || recipientPhrase.MatchString(text))
}
