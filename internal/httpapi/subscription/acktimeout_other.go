//go:build !linux && !darwin

package subscription

import (
	"errors"
	"time"
)

func setSocketAckTimeout(uintptr, time.Duration) error { return errors.ErrUnsupported }
