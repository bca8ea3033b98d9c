package oidc

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"

	"golang.org/x/oauth2"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
)

const (
	maxSecretBytes  = 128 // a code or a nonce that Foyer issued
	maxIDTokenBytes = 16 << 10
)

// codeVerifierPattern is the grammar of RFC 7636, section 4.1.
var codeVerifierPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

var errOtherSession = apierror.New(apierror.InvalidToken, "this link was started by another session")

// Request is the input of Begin. RedirectURL and CodeChallenge are empty for the native flow.
type Request struct {
	Provider      string
	RedirectURL   string
	CodeChallenge string
	IsLink        bool
}

// Start is the result of Begin: the URL of the browser flow, or the nonce of the native flow.
type Start struct {
	URL   string
	Nonce string
}

// Proof is the input of Finish: Code and CodeVerifier, or else the other fields.
type Proof struct {
	Code, CodeVerifier       string
	Provider, IDToken, Nonce string
}

// Begin starts a login, or the linking of an identity to the user of currentSession.
func (s *Service) Begin(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, request Request) (Start, error) {
	if err := s.deps.Auth.AdmitClient(ctx, client); err != nil {
		return Start{}, err
	}
	usesBrowser := request.RedirectURL != "" || request.CodeChallenge != ""
	if usesBrowser {
		if err := cmp.Or(s.deps.Redirects.validate(request.RedirectURL), validateCodeChallenge(request.CodeChallenge)); err != nil {
			return Start{}, err
		}
	}
	p, err := s.findProvider(request.Provider)
	if err != nil {
		return Start{}, err
	}
	var requested intent
	if request.IsLink {
		if _, err := s.deps.Factors.AuthorizeEnrollment(ctx, currentSession); err != nil {
			return Start{}, err
		}
		requested.LinkingSession = hashSession(currentSession)
	}
	// The app can report an outage better now than after it has sent the user away.
	if _, err := p.discover(ctx); err != nil {
		return Start{}, err
	}

	secret := rand.Text()
	if !usesBrowser {
		return Start{Nonce: secret}, s.nonces.Put(ctx, bindSecret(secret, p.Name), requested)
	}
	err = s.starts.Put(ctx, bindSecret(secret, p.Name), browserRequest{requested, request.RedirectURL, request.CodeChallenge})
	return Start{URL: appendParameter(p.startURL, startParameter, secret)}, err
}

func validateCodeChallenge(challenge string) error {
	if encoding := base64.RawURLEncoding.Strict(); len(challenge) == encoding.EncodedLen(sha256.Size) {
		if digest, err := encoding.DecodeString(challenge); err == nil && len(digest) == sha256.Size {
			return nil
		}
	}
	return apierror.InvalidField("codeChallenge", "must be the SHA-256 digest of codeVerifier, in base64url without padding")
}

// Finish completes what Begin started. The result of a link has a user and no token.
func (s *Service) Finish(ctx context.Context, client auth.ClientInfo, currentSession session.Ref, proof Proof) (auth.LoginResult, error) {
	if err := s.deps.Auth.AdmitClient(ctx, client); err != nil {
		return auth.LoginResult{}, err
	}
	granted, err := s.redeemProof(ctx, proof)
	isLink := granted.Intent.LinkingSession != ""
	if err == nil && isLink && granted.Intent.LinkingSession != hashSession(currentSession) {
		err = errOtherSession
	}
	if apierror.HasCode(err, apierror.InvalidToken) || apierror.HasCode(err, apierror.InvalidCredentials) {
		s.logFailure(ctx, err)
	}
	switch {
	case err != nil:
		return auth.LoginResult{}, err
	case isLink:
		user, err := s.linkIdentity(ctx, currentSession, granted.Identity.Identity)
		return auth.LoginResult{User: user}, err
	default:
		return s.loginWithIdentity(ctx, client, granted.Identity)
	}
}

func (s *Service) redeemProof(ctx context.Context, proof Proof) (grant, error) {
	hasCode, hasIDToken := proof.Code != "" || proof.CodeVerifier != "", proof.IDToken != "" || proof.Nonce != ""
	switch {
	case hasCode == hasIDToken:
		return grant{}, apierror.InvalidField("code", "or idToken is required, but not both")
	case hasCode:
		return s.redeemCode(ctx, proof.Code, proof.CodeVerifier)
	default:
		return s.redeemIDToken(ctx, proof.Provider, proof.IDToken, proof.Nonce)
	}
}

func (s *Service) redeemCode(ctx context.Context, code, codeVerifier string) (grant, error) {
	if err := validateRequired("code", code, maxSecretBytes); err != nil {
		return grant{}, err
	}
	if !codeVerifierPattern.MatchString(codeVerifier) {
		return grant{}, apierror.InvalidField("codeVerifier", "must be 43 to 128 letters, digits and -._~")
	}
	return s.codes.Take(ctx, bindSecret(code, oauth2.S256ChallengeFromVerifier(codeVerifier)))
}

// redeemIDToken finds the ticket by nonce, never by the token's claim. So a token that contains the nonce's digest is useless by itself.
func (s *Service) redeemIDToken(ctx context.Context, providerName, idToken, nonce string) (grant, error) {
	p, err := s.findProvider(providerName)
	if err := cmp.Or(err, validateRequired("idToken", idToken, maxIDTokenBytes), validateRequired("nonce", nonce, maxSecretBytes)); err != nil {
		return grant{}, err
	}
	secret := bindSecret(nonce, p.Name)
	requested, err := s.nonces.Get(ctx, secret)
	if err != nil {
		return grant{}, err
	}
	verified, err := p.verifyIDToken(ctx, idToken, append([]string{p.ClientID}, p.Audiences...), nonce, hashToHex(nonce))
	if err != nil {
		return grant{}, err
	}
	return grant{requested, p.newIdentity(verified)}, s.nonces.Consume(ctx, secret)
}

func validateRequired(field, text string, maxBytes int) error {
	return cmp.Or(validate.ByteLength(field, text, maxBytes), validate.Required(field, text))
}

func hashSession(ref session.Ref) string { return hashToHex(ref.UserID + string(ref.SessionID)) }

func hashToHex(text string) string {
	digest := sha256.Sum256([]byte(text))
	return hex.EncodeToString(digest[:])
}
