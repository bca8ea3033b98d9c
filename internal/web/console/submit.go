package console

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"net/http"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store"
)

const (
	claimPollInterval   = 50 * time.Millisecond
	defaultReplayNotice = "This form had already been submitted, so it was not applied again."
)

// outcome is the result of a submitted form. Its exported fields are stored in Redis, and must contain no secret.
type outcome struct {
	// Location is the page to open next, relative to rootPath. A repeated submission opens it too.
	Location string
	// ReplayNotice replaces defaultReplayNotice.
	ReplayNotice string

	message string // displayed once at Location
	view    *view  // if not nil, displayed instead of Location, to the first submission only
}

// redirectTo returns the outcome that displays message at location. It can be returned together with an error.
func redirectTo(location, message string) outcome {
	return outcome{Location: location, message: message}
}

// submitPage calls p.submit at most once per form token, unless it rejects the input.
func (r *request) submitPage(p page) error {
	timeout := requestTimeout
	if p.maxUploadBytes > 0 {
		timeout = uploadTimeout
		controller := http.NewResponseController(r.writer)
		_ = controller.SetReadDeadline(time.Now().Add(timeout))
		_ = controller.SetWriteDeadline(time.Now().Add(2*timeout + requestTimeout))
		if !r.acquireUploadSemaphore() {
			return r.refuseUpload(p)
		}
		defer r.uploadSemaphore.Release(1)
	}
	formErr := r.parseSignedForm(p.maxUploadBytes)

	// On a double click the browser aborts the first request, which must complete nevertheless.
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(context.WithoutCancel(r.ctx), timeout)
	defer cancel()
	if apierror.HasCode(formErr, bodyTooLarge) && p.show != nil {
		return r.showFormError(p, r.presentError(formErr))
	} else if formErr != nil {
		return formErr
	}

	claim, previousOutcome, err := r.claimForm()
	if err != nil {
		return err
	} else if claim == nil {
		return r.replayOutcome(previousOutcome)
	}
	result, err := p.submit(r)
	if err != nil {
		return r.failSubmission(p, claim, result, r.presentError(err))
	}
	r.settleForm(claim, &result)
	if result.view != nil {
		return r.writeView(http.StatusOK, *result.view)
	}
	return r.redirectWithFlash(result.Location, flash{successFlash, result.message})
}

// claimForm consumes the form token. If another request has, it waits for that request's outcome.
func (r *request) claimForm() (_ *store.FormClaim, previousOutcome string, _ error) {
	for deadline := time.Now().Add(requestTimeout / 2); ; {
		claim, previousOutcome, err := r.deps.Store.ClaimForm(r.ctx, r.getField(formTokenField), sessionLifetime)
		if !errors.Is(err, store.ErrFormPending) {
			return claim, previousOutcome, err
		}
		if time.Now().After(deadline) || periodic.Sleep(r.http.Context(), claimPollInterval) != nil {
			return nil, "", apierror.New(apierror.Unavailable, "This form has already been submitted, and that request has not finished. Check its result before you repeat it.")
		}
	}
}

// settleForm stores result for repeated submissions, or releases the form token if result is nil.
// If that fails the token stays claimed, which is safe.
func (r *request) settleForm(claim *store.FormClaim, result *outcome) {
	var encoded []byte
	if result != nil {
		encoded, _ = json.Marshal(result) // Its strings are constants and URL-encoded locations.
	}
	_ = r.deps.Store.SettleForm(context.WithoutCancel(r.ctx), claim, string(encoded))
}

func (r *request) replayOutcome(encoded string) error {
	var previous outcome
	if err := json.Unmarshal([]byte(encoded), &previous); err != nil {
		return err
	}
	return r.redirectWithFlash(previous.Location, flash{noticeFlash, cmp.Or(previous.ReplayNotice, defaultReplayNotice)})
}

func (r *request) failSubmission(p page, claim *store.FormClaim, result outcome, err *apierror.Error) error {
	location := cmp.Or(result.Location, r.getSection().Path)
	if !isRejection(err) { // Displaying the form again, with a new token, would invite a duplicate.
		r.settleForm(claim, &outcome{Location: location, ReplayNotice: "This form had already been submitted, and may not have been applied: " + err.Message})
		return r.redirectWithFlash(location, flash{noticeFlash, "The change may not have been applied. Check its result before you repeat it. " + formatSentence(err.Message)})
	}
	r.settleForm(claim, nil)
	if p.show == nil {
		return r.redirectWithFlash(location, flash{errorFlash, err.Message})
	}
	return r.showFormError(p, err)
}

func (r *request) showFormError(p page, err *apierror.Error) error {
	r.formError = err
	return r.showPage(p, getStatus(err))
}

// confirmation is the data of a page that asks before a destructive action. Its form posts to the page's own URL.
type confirmation struct {
	Title          string // such as "Revoke this API key?"
	Subject        string // the user-supplied name of what is affected; may be empty
	SubjectDetail  string
	Consequence    string
	Button         string
	CancelLocation string
}

func newConfirmation(c confirmation) view { return view{"confirm", c} }
