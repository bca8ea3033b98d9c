package rdb

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

func TestCheckServer_RequiresRedis7(t *testing.T) {
	checkVersion := func(version string) error {
		info := redis.NewInfoCmd(t.Context())
		info.SetVal(map[string]map[string]string{"Server": {"redis_version": version}})
		return checkServer(info)
	}
	assert.ErrorContains(t, checkVersion("6.2.14"), "upgrade it to 7.0")
	assert.NoError(t, checkVersion("7.0.0"))
	assert.NoError(t, checkVersion("10.1.0"))
}
