package console

import (
	"context"
	"io"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// uploadQueueTimeout lets the first request of a double click release the semaphore.
const uploadQueueTimeout = time.Second

var errUploadInProgress = apierror.New(conflict, "This server is running another import, so this file was not read. Try again when that has finished.")

func (r *request) acquireUploadSemaphore() (isAcquired bool) {
	ctx, cancel := context.WithTimeout(r.ctx, uploadQueueTimeout)
	defer cancel()
	return r.uploadSemaphore.Acquire(ctx, 1) == nil
}

// refuseUpload discards the body first, because a browser displays no response until it has sent its request.
func (r *request) refuseUpload(p page) error {
	_, _ = io.CopyN(io.Discard, r.http.Body, maxFormBytes+p.maxUploadBytes)
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(context.WithoutCancel(r.ctx), requestTimeout) // The transfer may have exceeded the first timeout.
	defer cancel()
	return r.showFormError(p, errUploadInProgress)
}
