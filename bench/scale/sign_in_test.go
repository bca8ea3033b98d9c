//go:build linux

package scale

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
	"github.com/foyer/foyer/store"
)

// signInTimer executes mutations, and records their latencies by name.
type signInTimer map[string]*latencySamples

// mutate requires success, and returns the payload. arguments is empty, or a list in parentheses.
func (t signInTimer) mutate(client foyertest.Client, name, arguments, selection string) (payload gjson.Result) {
	if t[name] == nil {
		t[name] = new(latencySamples)
	}
	t[name].measure(func() {
		payload = client.MustExecute(fmt.Sprintf("mutation { %s%s { %s errors { code } } }", name, arguments, selection), nil).Get(name)
	})
	return payload
}

func (t signInTimer) addPasskey(b *testing.B, user foyertest.Client) *passkeytest.Authenticator {
	authenticator := passkeytest.New(b)
	credential := authenticator.Create(b, t.mutate(user, "beginPasskeyRegistration", "", "optionsJson").Get("optionsJson").Str)
	t.mutate(user, "finishPasskeyRegistration", fmt.Sprintf("(credentialJson: %q)", credential), "")
	return authenticator
}

func (t signInTimer) enrollTOTP(b *testing.B, user foyertest.Client) (recoveryCode string) {
	code, err := totp.GenerateCode(t.mutate(user, "beginTotpEnrollment", "", "secret qrCode").Get("secret").Str, time.Now())
	require.NoError(b, err)
	return t.mutate(user, "confirmTotpEnrollment", fmt.Sprintf("(code: %q)", code), "recoveryCodes").Get("recoveryCodes.0").Str
}

// signInServices are an OpenID Connect provider and a mail server on loopback.
type signInServices struct {
	provider   *oidctest.Provider
	smtpServer *mailtest.Server
	flags      []string // that make a server use them
}

func startSignInServices(b *testing.B) signInServices {
	provider, smtpServer := oidctest.Start(b, "alpha"), mailtest.Start(b, mailtest.Plain)
	return signInServices{provider, smtpServer, []string{"--email-login", "--smtp-url=" + smtpServer.URL, oidctest.WriteConfig(b, provider)}}
}

func (t signInTimer) signUpWithProvider(anonymous foyertest.Client, provider *oidctest.Provider, name string) foyertest.Client {
	nonce := t.mutate(anonymous, "beginProviderLogin", `(input: {provider: "alpha"})`, "nonce").Get("nonce").Str
	idToken := provider.SignIDToken(oidctest.Claims{"sub": name, "nonce": nonce, "email": name + "@example.com", "email_verified": true})
	input := fmt.Sprintf(`(input: {provider: "alpha", nonce: %q, idToken: %q})`, nonce, idToken)
	return anonymous.WithToken(t.mutate(anonymous, "loginWithProvider", input, "token").Get("token").Str)
}

var loginCodePattern = regexp.MustCompile(`(?m)^\d{6}`)

// useEveryMethod creates an account, enrolls it in every sign-in method, and signs in with each.
func (t signInTimer) useEveryMethod(b *testing.B, services signInServices, anonymous foyertest.Client, name string, passkeyCount int) foyertest.Client {
	user, email := t.signUpWithProvider(anonymous, services.provider, name), name+"@example.com"
	requestID := t.mutate(anonymous, "requestLoginCode", fmt.Sprintf("(email: %q)", email), "requestId").Get("requestId").Str
	code := loginCodePattern.FindString(services.smtpServer.Receive(b, email, "sign-in code").Text)
	t.mutate(anonymous, "loginWithCode", fmt.Sprintf("(requestId: %q, code: %q)", requestID, code), "token")

	var authenticator *passkeytest.Authenticator
	for range passkeyCount {
		authenticator = t.addPasskey(b, user)
	}
	credential := authenticator.Get(b, t.mutate(anonymous, "beginPasskeyLogin", "", "optionsJson").Get("optionsJson").Str)
	t.mutate(anonymous, "loginWithPasskey", fmt.Sprintf("(credentialJson: %q)", credential), "token")

	user.MustMutate(`$password: String!`, `changePassword(input: {newPassword: $password})`, foyertest.Vars{"password": foyertest.Password})
	recoveryCode := t.enrollTOTP(b, user)
	challenge := anonymous.Execute(fmt.Sprintf(`mutation { login(input: {email: %q, password: %q}) { challenge } }`, email, foyertest.Password), nil).Get("login.challenge").Str
	t.mutate(anonymous, "completeLogin", fmt.Sprintf("(input: {challenge: %q, code: %q})", challenge, recoveryCode), "token")
	return user
}

// BenchmarkSignIn measures each step of every sign-in method, and the cost to `me` of the factors in a user's hash.
func BenchmarkSignIn(b *testing.B) {
	const userCount = 200
	services := startSignInServices(b)
	s := startFoyer(b, startRedis(b).URL(), services.flags...)
	timer, anonymous := signInTimer{}, s.Anonymous()
	tokens := map[string][]string{}
	for _, passkeyCount := range []int{1, store.MaxPasskeys} {
		for i := range userCount {
			user := timer.useEveryMethod(b, services, anonymous, fmt.Sprintf("user%d-%d", passkeyCount, i), passkeyCount)
			label := fmt.Sprint(passkeyCount, "-passkeys")
			tokens[label] = append(tokens[label], user.Token)
		}
	}
	for name, latencies := range timer {
		b.ReportMetric(latencies.percentileMillis(50), name+"-p50-ms")
		b.ReportMetric(latencies.percentileMillis(99), name+"-p99-ms")
	}

	for i := range userCount {
		tokens["password"] = append(tokens["password"], s.SignUp(formatUsername(i)).Token)
	}
	foyertest.WaitUntil(b, "the outbox is empty", func() bool { return s.GetMetric("foyer_outbox_depth") == 0 })
	loads := map[string]wrkLoad{}
	for label, tokens := range tokens {
		loads[label] = newWrkLoad(b, s.URL, `"username"`, userCount, func(i int) (string, []byte) {
			return tokens[i], []byte(`{"query":"{ me { id username email } }"}`)
		})
	}
	rates := measureRates(b, loads)
	for label := range loads {
		b.ReportMetric(getMedianRatio(rates[label], rates["password"]), "me-ratio-"+label)
	}
}
