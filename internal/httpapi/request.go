package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
)

const (
	maxBodyBytes        = 256 << 10
	maxBackendBodyBytes = 64 << 20 // enough for 10,000 terms, each with the largest payload
)

// readRequest reads a POST's body or a GET's query string into rawRequest, and counts the body
// in upload, which may be nil. On failure it writes the error response and returns false.
func (h *handler) readRequest(w http.ResponseWriter, r *http.Request, rawRequest *bytes.Buffer, upload *quota.Transfer) bool {
	switch {
	case r.Method == http.MethodGet:
		rawRequest.WriteString(r.URL.RawQuery)
		return true
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST")
		h.errorWriter.WriteError(w, r, http.StatusMethodNotAllowed, apierror.BadUserInput, "Use GET or POST.")
		return false
	case !isJSONContentType(gqlhttp.GetHeader(r, "Content-Type")):
		h.errorWriter.WriteError(w, r, http.StatusUnsupportedMediaType, apierror.BadUserInput, "Send the request as Content-Type: application/json, in UTF-8.")
		return false
	}

	limit := int64(maxBodyBytes)
	if (r.ContentLength < 0 || r.ContentLength > limit) && h.newAuthRequest(w, r).Principal.IsExemptFromQuotas() {
		limit = maxBackendBodyBytes
	}
	var err error
	if r.ContentLength > limit {
		err = &http.MaxBytesError{Limit: limit}
	} else {
		var body io.Reader = http.MaxBytesReader(w, r.Body, limit)
		if upload != nil {
			body = io.TeeReader(body, upload)
		}
		_, err = rawRequest.ReadFrom(body)
	}
	if err == nil {
		return true
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		h.errorWriter.WriteError(w, r, http.StatusRequestEntityTooLarge, apierror.QueryTooComplex, fmt.Sprintf("The request is larger than %d bytes.", limit))
	} else if errors.Is(context.Cause(r.Context()), quota.ErrBufferLimit) {
		h.errorWriter.WriteRetryableError(w, r, quota.ErrBufferLimit)
	} else {
		h.errorWriter.WriteError(w, r, http.StatusBadRequest, apierror.BadUserInput, "The request body is incomplete.")
	}
	return false
}

func isJSONContentType(contentType string) bool {
	if contentType == "application/json" {
		return true
	}
	mediaType, params, err := mime.ParseMediaType(contentType)
	charset := strings.ToLower(params["charset"])
	return err == nil && mediaType == "application/json" && (charset == "" || charset == "utf-8" || charset == "utf8")
}
