package rdb

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestEval_BindsParametersAndConstantsByName(t *testing.T) {
	script := NewScript("echo", `return {
		key, text, count + ttl, flag and 'yes' or 'no', table.concat(firstKeys, ','), table.concat(secondKeys, ','),
		table.concat(items, ','), tostring(#noItems), TEXT .. BYTE, NUMBER + DURATION,
	}`,
		Constants{"TEXT": "'\\\xff\n1", "BYTE": byte('+'), "NUMBER": -1, "DURATION": time.Second, "UNUSED": struct{}{}},
		KeyLists("firstKeys", "secondKeys"), StringLists("items", "noItems"), Strings("text"), Keys("key"), Numbers("count", "ttl"), Bools("flag"))
	runOnNodeAndCluster(t, func(t *testing.T, client *Client) {
		reply := client.Eval(t.Context(), script.NewCall().
			StringList("items", []string{"x", "y"}).Arg("flag", false).KeyList("secondKeys", []string{"{a}3"}).StringList("noItems", nil).
			Arg("ttl", time.Second).KeyList("firstKeys", []string{"{a}1", "{a}2"}).Key("key", "{a}").Arg("count", 2).Arg("text", []byte("t")))
		require.NoError(t, reply.Err())
		assert.Equal(t, []any{"{a}", "t", int64(1002), "no", "{a}1,{a}2", "{a}3", "x,y", "0", "'\\\xff\n1+", int64(999)}, reply.value)
	})
}

func TestEval_RejectsWrongBindingsWithoutSending(t *testing.T) {
	t.Parallel()
	client := openClient(t, redistest.StartNode(t).URL(), testTimeout)
	script := NewScript("add", "return runIdempotent(function() return redis.call('INCRBY', key, amount) end)", nil, Keys("key"), Numbers("amount"), Idempotent)
	newCall := func() *Call { return script.NewCall().Key("key", "{a}") }
	for expected, call := range map[string]*Call{
		"script add: parameter amount is not bound":                           newCall(),
		"script add: parameter key is not bound":                              script.NewCall().Arg("amount", 1),
		"script add: parameter other is not declared":                         newCall().Arg("amount", 1).Arg("other", 1),
		"script add: parameter items is not declared":                         newCall().Arg("amount", 1).StringList("items", []string{"x"}),
		"script add: parameter amount is bound twice":                         newCall().Arg("amount", 1).Arg("amount", 1),
		"script add: parameter amount is a number, but was bound to a string": newCall().Arg("amount", "1"),
		"script add: parameter amount: unsupported type <nil>":                newCall().Arg("amount", nil),
	} {
		assert.EqualError(t, client.Eval(t.Context(), call).Err(), expected)
	}
	assert.Equal(t, 1, client.Eval(t.Context(), newCall().Arg("amount", 1)).Int())
}

func TestNewScript_PanicsOnInconsistentDeclaration(t *testing.T) {
	for name, test := range map[string]struct {
		source string
		params Params
	}{
		"reads ARGV":          {"return key .. ARGV[1]", Keys("key")},
		"reads KEYS":          {"return key .. #KEYS", Keys("key")},
		"unused parameter":    {"return key -- other", Keys("key", "other")},
		"duplicate parameter": {"return key", Join(Keys("key"), Strings("key"))},
		"no key":              {"return text", Strings("text")},
		"no runIdempotent":    {"return key", Join(Keys("key"), Idempotent)},
	} {
		assert.Panics(t, func() { NewScript(name, test.source, nil, test.params) }, name)
	}
}

func TestEval_HonorsAllowOOM(t *testing.T) {
	t.Parallel()
	const source = "return redis.call('INCR', key)"
	client := openClient(t, redistest.StartNode(t, "maxmemory 1").URL(), testTimeout)
	eval := func(script *Script) error { return client.Eval(t.Context(), script.NewCall().Key("key", "{a}")).Err() }
	plain := NewScript("plain", source, nil, Keys("key"))
	assert.True(t, apierror.HasCode(eval(plain), apierror.Unavailable))
	assert.NoError(t, eval(plain.WithAllowOOM()))
	assert.NoError(t, eval(NewScript("shebang", "#!lua flags=allow-oom\n"+source, nil, Keys("key"))))
}

func TestEval_IdempotentScriptRunsOnceAfterLostReply(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	proxy := redistest.StartProxy(t, node)
	client := openClient(t, proxy.URL(), testTimeout)
	script := NewScript("increment", "return runIdempotent(function() return redis.call('INCR', key) end)", nil, Keys("key"), Idempotent)

	proxy.DropReplyTo("{a}counter")
	reply := client.Eval(t.Context(), script.NewCall().Key("key", "{a}counter"))
	assert.Equal(t, 1, reply.Int())
	require.NoError(t, reply.Err())
	require.Equal(t, 1, proxy.DroppedCount())
	assert.Equal(t, "1", node.Client().Get(t.Context(), "{a}counter").Val())
}

func TestReply_RejectsWrongShape(t *testing.T) {
	t.Parallel()
	client := openClient(t, redistest.StartNode(t).URL(), testTimeout)
	decode := func(luaValue string) error {
		reply := client.Eval(t.Context(), NewScript("literal", "local _ = key\nreturn "+luaValue, nil, Keys("key")).NewCall().Key("key", "k")).Tuple(6)
		reply.At(0).Int64()
		reply.At(1).Bool()
		reply.At(2).Enum("ok")
		reply.At(3).OptionalText()
		reply.At(4).Tuple(1).At(0).Texts()
		for range reply.At(5).Pairs {
			continue
		}
		return reply.Err()
	}
	require.NoError(t, decode(`{7, 1, 'ok', false, {{'a'}}, {'name', 'value'}}`))
	assert.True(t, IsNil(decode(`nil`)))
	for name, luaValue := range map[string]string{
		"not an array":               `'secret'`,
		"too short":                  `{7, 1, 'ok', false, {{'a'}}}`,
		"too long":                   `{7, 1, 'ok', false, {{'a'}}, {}, 0}`,
		"string for integer":         `{'7', 1, 'ok', false, {{'a'}}, {}}`,
		"nil for integer":            `{false, 1, 'ok', false, {{'a'}}, {}}`,
		"error for integer":          `{{err = 'secret'}, 1, 'ok', false, {{'a'}}, {}}`,
		"bool out of range":          `{7, 2, 'ok', false, {{'a'}}, {}}`,
		"unknown enum value":         `{7, 1, 'secret', false, {{'a'}}, {}}`,
		"integer for optional text":  `{7, 1, 'ok', 0, {{'a'}}, {}}`,
		"nested array too short":     `{7, 1, 'ok', false, {}, {}}`,
		"nil for nested array":       `{7, 1, 'ok', false, {false}, {}}`,
		"integer in nested strings":  `{7, 1, 'ok', false, {{'a', 1}}, {}}`,
		"nil in nested strings":      `{7, 1, 'ok', false, {{false}}, {}}`,
		"odd number of pair members": `{7, 1, 'ok', false, {{'a'}}, {'secret'}}`,
	} {
		err := decode(luaValue)
		require.ErrorIs(t, err, ErrUnexpectedReply, name)
		assert.NotContains(t, err.Error(), "secret", name)
	}
}

func TestReply_DecodingErrorReplacesOnlyErrNotReplicated(t *testing.T) {
	reply := Reply{"text", &replyState{err: ErrNotReplicated}}
	assert.Equal(t, "text", reply.Text())
	assert.ErrorIs(t, reply.Err(), ErrNotReplicated)
	reply.Int()
	assert.ErrorIs(t, reply.Err(), ErrUnexpectedReply)

	reply = NewErrorReply(errQueueFull)
	reply.Tuple(2).At(1).Text()
	assert.Equal(t, errQueueFull, reply.Err())
}
