// Package pages serves the HTML pages that email links open. A GET does not consume
// the token, because mail scanners follow links; submitting the page's form does.
package pages

import (
	"context"
	_ "embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// The paths of the pages.
const (
	ResetPath  = "/reset-password"
	VerifyPath = "/verify-email"
)

const (
	maxFormBytes  = 16 << 10
	submitTimeout = 10 * time.Second
)

var (
	//go:embed page.html
	templateText string
	pageTemplate = template.Must(template.New("page").Parse(templateText))
)

// Handler serves the pages.
type Handler struct {
	Accounts *account.Service
	AppName  string
	AppURL   string // the link on each page without a form; trusted, and of any scheme
	Log      *slog.Logger
}

// form is the behavior of one page.
type form struct {
	tokenKinds       []mail.Kind
	prompt, success  messageID
	hasPasswordField bool
	submit           func(ctx context.Context, client auth.ClientInfo, token, newPassword string) error
}

// BuildRoutes returns the handlers of the pages, by http.ServeMux pattern.
func (h Handler) BuildRoutes() map[string]http.Handler {
	reset := h.newFormHandler(form{
		tokenKinds: account.PasswordTokenKinds, prompt: passwordPrompt, success: passwordChanged, hasPasswordField: true,
		submit: h.Accounts.ResetPassword,
	})
	verify := h.newFormHandler(form{
		tokenKinds: []mail.Kind{mail.VerifyEmail, mail.ConfirmNewEmail}, prompt: emailPrompt, success: emailConfirmed,
		submit: func(ctx context.Context, _ auth.ClientInfo, token, _ string) error {
			_, err := h.Accounts.VerifyEmail(ctx, token)
			return err
		},
	})
	return map[string]http.Handler{"GET " + ResetPath: reset, "POST " + ResetPath: reset, "GET " + VerifyPath: verify, "POST " + VerifyPath: verify}
}

// pageData is the data of page.html. The page has a form if Token is set.
type pageData struct {
	Language              mail.Language
	AppName, Token, Email string
	HasPasswordField      bool
	Text, Error           pageText
	AppURL                template.URL
	AppLinkText           string
}

func (h Handler) newFormHandler(f form) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		ctx, tokenText := r.Context(), r.FormValue("token")
		client := auth.ClientInfoFromContext(ctx)
		data := pageData{AppName: h.AppName, AppURL: template.URL(h.AppURL), HasPasswordField: f.hasPasswordField}
		message, status := f.prompt, http.StatusOK

		token, err := h.Accounts.ValidateEmailToken(ctx, tokenText, f.tokenKinds...)
		if err == nil {
			data.Token, data.Email = tokenText, token.Recipient
		}
		if r.Method == http.MethodPost && !isCrossOrigin(r) {
			if token, err = h.submitForm(r, f, token, err); err == nil {
				message, data.Token = f.success, ""
			}
		}
		if token != nil && token.Kind == mail.Invitation {
			message = invitationMessages[message]
		}
		data.Language = selectLanguage(token, client)
		texts := translations[data.Language]
		if err != nil {
			var errorMessage messageID
			errorMessage, status = h.mapError(ctx, err)
			if data.Token == "" || errorMessage == invalidLink || errorMessage == emailTaken {
				message, data.Token = errorMessage, ""
			} else {
				data.Error = texts[errorMessage]
			}
		}
		data.Text, data.AppLinkText = texts[message], texts[backToApp].Button
		renderPage(w, status, data)
	})
}

// selectLanguage follows the choice of the mail that contained token, which may be nil, and then the browser's.
func selectLanguage(token *emailtoken.Token, client auth.ClientInfo) mail.Language {
	switch {
	case token == nil:
		return mail.MatchLanguage(client.AcceptLanguage)
	case token.User.Profile[store.LocaleField] != "":
		return mail.MatchLanguage(token.User.Profile[store.LocaleField])
	}
	return mail.MatchLanguage(token.RequestLanguages, client.AcceptLanguage)
}

// submitForm processes a submission whose token validation returned token and validationErr.
//
// A double click sends two requests and cancels the first. So the first is not
// interrupted, and the second succeeds if the first has consumed its token.
func (h Handler) submitForm(r *http.Request, f form, token *emailtoken.Token, validationErr error) (*emailtoken.Token, error) {
	ctx, tokenText, newPassword := r.Context(), r.FormValue("token"), r.PostFormValue("password")
	client, err := auth.ClientInfoFromContext(ctx), validationErr
	if err == nil {
		submitCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submitTimeout)
		defer cancel()
		err = f.submit(submitCtx, client, tokenText, newPassword)
	}
	if !apierror.HasCode(err, apierror.InvalidToken) {
		return token, err
	}
	switch consumed, findErr := h.Accounts.FindResubmittedToken(ctx, client, tokenText, newPassword, f.tokenKinds...); {
	case consumed != nil:
		return consumed, nil
	case findErr != nil && !apierror.HasCode(findErr, apierror.RateLimited):
		return token, findErr
	}
	return token, err
}

// isCrossOrigin reports whether a browser sent r from a page of another origin. The Origin header
// is unusable here: under Referrer-Policy: no-referrer, the page's own form sends "null".
func isCrossOrigin(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

// mapError returns the message and HTTP status for err. It logs an unexpected error.
func (h Handler) mapError(ctx context.Context, err error) (messageID, int) {
	switch {
	case errors.Is(err, password.ErrLength):
		return invalidPasswordLength, http.StatusBadRequest
	case errors.Is(err, password.ErrCommon):
		return commonPassword, http.StatusBadRequest
	case errors.Is(err, password.ErrPersonal):
		return personalPassword, http.StatusBadRequest
	case apierror.HasCode(err, apierror.InvalidToken):
		return invalidLink, http.StatusBadRequest
	case apierror.HasCode(err, apierror.EmailTaken):
		return emailTaken, http.StatusConflict
	case apierror.HasCode(err, apierror.RateLimited):
		return retryLater, http.StatusTooManyRequests
	case !apierror.HasCode(err, apierror.Unavailable) && ctx.Err() == nil:
		h.Log.ErrorContext(ctx, "internal error", "error", err)
	}
	return retryLater, http.StatusServiceUnavailable
}

func renderPage(w http.ResponseWriter, status int, data pageData) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer") // The URL contains the token.
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, data) // It fails only if the client has disconnected.
}
