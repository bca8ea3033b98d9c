package operation

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecode_PreservesNumberPrecision(t *testing.T) {
	const variables = `{"n":9007199254740993,"list":[],"deep":[{"n":1.10}],"surrogate":"\ud83d","s":"","s":"[{\"\\"}`
	expected := Variables{
		"n": json.Number("9007199254740993"), "list": []any{}, "deep": []any{map[string]any{"n": json.Number("1.10")}},
		"surrogate": "\uFFFD", "s": `[{"\`,
	}

	req, err := DecodeJSON([]byte("\uFEFF"+`{"query":"{a}","operationName":null,"variables":`+variables+"}\r\n"), false)
	require.Nil(t, err)
	assert.Equal(t, expected, req.Variables)

	req, err = DecodeURL(url.Values{"query": {"{a}"}, "variables": {variables}}.Encode())
	require.Nil(t, err)
	assert.Equal(t, expected, req.Variables)
}

func TestDecodeJSON_UsesLastOfDuplicateNames(t *testing.T) {
	decodeVariables := func(members string) map[string]any {
		req, err := DecodeJSON([]byte(`{"query":"{a}","variables":{`+members+`}}`), false)
		require.Nil(t, err, members)
		return req.Variables
	}
	values := []string{`1`, `"a"`, `true`, `null`, `{"a":1}`, `{"b":2}`, `[{"a":1},2]`, `[{"b":2}]`}
	for _, first := range values {
		for _, last := range values {
			assert.Equal(t, decodeVariables(`"k":`+last), decodeVariables(`"k":`+first+`,"k":`+last), "after %s", first)
		}
	}
}

func TestDecodeJSON_RejectsWithoutQuotingInput(t *testing.T) {
	for body, expectedMessage := range map[string]string{
		``:                                             "not valid JSON",
		`{"variables":{"password":"hunter2`:            "not valid JSON",
		`{"variables":{"password":hunter2}}`:           "not valid JSON",
		`{"variables":{"hunter2":1e}}`:                 "not valid JSON",
		`{"query":"{a}"} hunter2`:                      "not valid JSON",
		`[{"query":"hunter2"}]`:                        "one JSON object",
		`{"query":{"hunter2":1}}`:                      "wrong type for query",
		`{"query":"{a}","variables":"hunter2"}`:        "wrong type for variables",
		`{"variables":{}}`:                             "no query",
		`null`:                                         "no query",
		"{\"query\":\"hunter2\xff\"}":                  "not UTF-8",
		`{"variables":` + strings.Repeat("[", 100_000): "deep",
		`{"variables":{"a":[` + strings.Repeat("0,", 100_000) + "0": "JSON values",
	} {
		_, err := DecodeJSON([]byte(body), false)
		require.NotNil(t, err, expectedMessage)
		assert.Contains(t, err.Message, expectedMessage)
		assert.NotContains(t, err.Message, "hunter2")
	}
}

func FuzzDecodeJSON_MatchesStandardLibrary(f *testing.F) {
	for _, seed := range []string{`null`, `[]`, `{"a":[1,-2.50e3,{"b":null}],"a\u0062":"\ud83d","t":true}`, `{"a":1,"a":{}}`, `{"a":[1,]}`, `{"a" 1}`, `{"a":[}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, variables string) {
		req, err := DecodeURL(url.Values{"query": {"{a}"}, "variables": {" " + variables}}.Encode())
		var expected map[string]any
		decoder := json.NewDecoder(strings.NewReader(variables))
		decoder.UseNumber()
		switch isValid := json.Valid([]byte(variables)) && utf8.ValidString(variables) && decoder.Decode(&expected) == nil; {
		case err == nil:
			require.True(t, isValid)
			require.Equal(t, expected, map[string]any(req.Variables))
		case isValid:
			require.Equal(t, "QUERY_TOO_COMPLEX", err.Extensions["code"])
		}
	})
}

// Any input yields either an operation or errors with codes, and causes no panic.
func FuzzPrepare_ReturnsOperationOrCodedErrors(f *testing.F) {
	f.Add(`{"query":"query($n:Int=1,$o:Order){nodes(limit:$n,order:$o){...F}} fragment F on Node{id @skip(if:true)}","variables":{"n":2,"o":"UP"}}`)
	f.Add(`{"query":"mutation($t:[Term!]!){putTerms(terms:$t)}","variables":{"t":[{"text":"a"},null]}}`)
	f.Add(`{"extensions":{"persistedQuery":{"version":1,"sha256Hash":"00"}}}`)
	p := NewPreparer(testSchema, nil)
	f.Fuzz(func(t *testing.T, body string) {
		req, err := DecodeJSON([]byte(body), false)
		if err != nil {
			require.NotEmpty(t, err.Extensions["code"])
			return
		}
		op, errs := p.Prepare(req, false, skipWait)
		require.NotEqual(t, op.Operation == nil, errs == nil)
		for _, err := range errs {
			require.NotEmpty(t, err.Extensions["code"])
		}
	})
}
