package account

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProfileFields_KeepTheirStoredIndexes(t *testing.T) {
	for index, name := range []string{"displayName", "avatarUrl", "phone", "locale", "appearOffline", "attributes"} {
		assert.Equal(t, name, ProfileFields[index].Name)
	}
}
