package logincode

import (
	"cmp"
	"context"
	"crypto/subtle"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

const (
	maxRequestIDBytes = 256

	maxAttempts = 5
	// attemptCounter names the counter of each request's attempts. It is no ratelimit.Rule, so no flag disables it.
	attemptCounter = "login-code-attempt"
)

var (
	errInvalidRequest = &apierror.Error{Code: apierror.InvalidCode, Field: "requestId", Message: "this request is invalid, already used, expired or out of attempts; request a new code"}
	errIncorrectCode  = &apierror.Error{Code: apierror.InvalidCode, Field: "code", Message: "incorrect code"}
)

// Login consumes a request if codeText is its code, and completes the login of its user.
func (s *Service) Login(ctx context.Context, client auth.ClientInfo, requestID, codeText string) (auth.LoginResult, error) {
	if err := s.admitClient(ctx, client); err != nil {
		return auth.LoginResult{}, err
	}
	code, err := parseCode(codeText)
	if err := cmp.Or(validate.ByteLength("requestId", requestID, maxRequestIDBytes), err); err != nil {
		return auth.LoginResult{}, err
	}
	user, err := s.redeemCode(ctx, client, hashText(requestID), code)
	if err == nil {
		user, err = s.claimEmail(ctx, user)
	}
	if err != nil {
		return auth.LoginResult{}, err
	}
	return s.deps.Auth.CompleteLogin(ctx, client, auth.Verification{UserID: user.ID, CredentialVersion: user.CredentialVersion, Methods: auth.MethodEmailCode})
}

func parseCode(text string) (string, error) {
	code, err := validate.NormalizeCode("code", text)
	if err == nil && (len(code) != codeLength || strings.Trim(code, "0123456789") != "") {
		return "", apierror.InvalidField("code", "must be %d digits", codeLength)
	}
	return code, err
}

// redeemCode consumes the request with requestKey and returns its user, if code is correct.
// Both limits count the attempt before the comparison, so concurrent attempts cannot exceed them.
func (s *Service) redeemCode(ctx context.Context, client auth.ClientInfo, requestKey, code string) (*store.User, error) {
	req, err := s.requests.Get(ctx, requestKey)
	if err != nil {
		return nil, err
	}
	expectedCode, err := req.deriveCode(s.deps.Keyring, requestKey)
	if err != nil {
		return nil, err
	}
	user, err := s.deps.Users.Get(ctx, req.UserID)
	if err != nil {
		return nil, err
	}
	failure := ratelimit.LoginCodeFailure.ForKey(account.FormatLoginCodeSubject(req.EmailDigest, user, client.Addr))
	if err := s.deps.Limiter.Reserve(ctx, failure); err != nil {
		return nil, err
	}
	if retryAfter, err := s.deps.Counters.Increment(ctx, attemptCounter, requestKey, maxAttempts, requestTTL); err != nil || retryAfter > 0 {
		s.deps.Limiter.Refund(ctx, failure)
		return nil, cmp.Or[error](err, errInvalidRequest)
	}
	if subtle.ConstantTimeCompare([]byte(code), []byte(expectedCode)) == 0 || !req.isCurrent(user) {
		s.deps.Limiter.Confirm(ctx, failure)
		s.deps.Audit.Log(ctx, "wrong_login_code", req.UserID)
		return nil, errIncorrectCode
	}
	s.deps.Limiter.Refund(ctx, failure)
	return user, s.requests.Consume(ctx, requestKey)
}
