package store

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/platform/apierror"
)

func TestNotFoundErrors_QuoteBoundedValueAndMatchSentinel(t *testing.T) {
	for _, test := range []struct {
		err             error
		sentinel        *apierror.Error
		expectedMessage string
	}{
		{NewCollectionNotFoundError("docs"), ErrCollectionNotFound, `collection "docs" not found`},
		{NewCollectionNotFoundError(strings.Repeat("文", 65)), ErrCollectionNotFound, `collection "` + strings.Repeat("文", 64) + `" not found`},
		{NewTermNotFoundError("a\nb"), ErrTermNotFound, `term "a\nb" not found`},
		{NewTermNotFoundError(strings.Repeat("x", 257)), ErrTermNotFound, `term "` + strings.Repeat("x", 256) + `" not found`},
	} {
		assert.EqualError(t, test.err, test.expectedMessage)
		assert.ErrorIs(t, test.err, test.sentinel)
		assert.NotErrorIs(t, test.err, ErrUserNotFound)
		actual, _ := errors.AsType[*apierror.Error](test.err)
		assert.Equal(t, &apierror.Error{Code: apierror.NotFound, Field: test.sentinel.Field, Message: test.expectedMessage}, actual)
	}
}
