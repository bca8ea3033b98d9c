package rdb

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Params declares parameters of a script. Each becomes a Lua local of the same name.
type Params []param

type param struct {
	name string
	kind paramKind
}

type paramKind uint8

const (
	keyParam paramKind = iota
	stringParam
	numberParam
	boolParam
	keyListParam
	stringListParam
)

func (k paramKind) String() string {
	return [...]string{"key", "string", "number", "bool", "key list", "string list"}[k]
}

// Keys declares keys, which Call.Key binds. A script's first key routes the call.
func Keys(names ...string) Params { return declareParams(keyParam, names) }

// Strings declares Lua strings, which Call.Arg binds to a string or a []byte.
func Strings(names ...string) Params { return declareParams(stringParam, names) }

// Numbers declares Lua numbers, which Call.Arg binds to an int, int64 or float64, or to a
// time.Duration or time.Time, which is passed in milliseconds.
func Numbers(names ...string) Params { return declareParams(numberParam, names) }

// Bools declares Lua booleans, which Call.Arg binds to a bool.
func Bools(names ...string) Params { return declareParams(boolParam, names) }

// KeyLists declares Lua arrays of keys, which Call.KeyList binds.
func KeyLists(names ...string) Params { return declareParams(keyListParam, names) }

// StringLists declares Lua arrays of strings, which Call.StringList binds.
func StringLists(names ...string) Params { return declareParams(stringListParam, names) }

// Join concatenates declarations, for scripts that share them.
func Join(declarations ...Params) Params { return slices.Concat(declarations...) }

func declareParams(kind paramKind, names []string) Params {
	params := make(Params, len(names))
	for i, name := range names {
		params[i] = param{name, kind}
	}
	return params
}

// Constants maps Lua names to Go values: strings, integers, bytes (one-character strings)
// and durations (milliseconds). A script gets a local for each constant that it mentions.
type Constants map[string]any

// Script is a Lua script with named parameters. Its source never reads KEYS or ARGV:
// NewScript generates a prelude that does, from the same declarations that Call binds to.
type Script struct {
	name         string
	params       []boundParam
	keyCount     int // without the elements of key lists
	argCount     int // without the elements of lists
	isIdempotent bool

	source string
	hash   any // boxed once, since every call passes it as a command argument
}

// boundParam is a param with its 0-based index in KEYS or ARGV. The elements of a list follow all
// other keys or arguments, and the list's two slots in ARGV contain their first and last index.
type boundParam struct {
	param
	index int
}

// maxParams is the width of Call.boundMask.
const maxParams = 64

// countLuaNames counts the identifiers outside comments. Every command calls it for
// every script as it starts, for which regular expressions would take 40 ms.
func countLuaNames(source string) map[string]int {
	counts := map[string]int{}
	isDelimiter := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for line := range strings.Lines(source) {
		code, _, _ := strings.Cut(" "+line, " --")
		for name := range strings.FieldsFuncSeq(code, isDelimiter) {
			counts[name]++
		}
	}
	return counts
}

// NewScript returns the script with this source, which may start with a shebang line. It panics
// if the source reads KEYS or ARGV, or if a parameter is declared twice or is not used.
func NewScript(name, source string, constants Constants, declarations ...Params) *Script {
	script, params := &Script{name: name}, Join(declarations...)
	var shebang string
	if strings.HasPrefix(source, "#!") {
		shebang, source, _ = strings.Cut(source, "\n")
		shebang += "\n"
	}
	script.isIdempotent = slices.Contains(params, Idempotent[0])
	idempotencyFunction, idempotencySource := selectIdempotencyFunction(source)
	if script.isIdempotent {
		source = idempotencySource + source
	}
	useCounts := countLuaNames(source)
	switch {
	case useCounts["KEYS"]+useCounts["ARGV"] > 0:
		panic(fmt.Sprintf("script %s reads KEYS or ARGV instead of named parameters", name))
	case script.isIdempotent && useCounts[idempotencyFunction] < 2: // The definition is one use.
		panic(fmt.Sprintf("script %s is declared Idempotent but does not call %s", name, idempotencyFunction))
	case len(params) > maxParams || !slices.ContainsFunc(params, func(p param) bool { return p.kind == keyParam }):
		panic(fmt.Sprintf("script %s must have a key, and at most %d parameters", name, maxParams))
	}

	var prelude strings.Builder
	for _, constant := range slices.Sorted(maps.Keys(constants)) {
		if useCounts[constant] > 0 {
			fmt.Fprintf(&prelude, "local %s = %s\n", constant, formatLuaLiteral(constants[constant]))
		}
	}
	for _, p := range params {
		if useCounts[p.name] == 0 || script.findParam(p.name) >= 0 {
			panic(fmt.Sprintf("script %s: parameter %s is unused or declared twice", name, p.name))
		}
		fmt.Fprintf(&prelude, "local %s = %s\n", p.name, script.addParam(p))
	}
	script.setSource(shebang + prelude.String() + source)
	return script
}

// WithAllowOOM returns a copy of a script without a shebang that also runs when Redis is at maxmemory.
func (s *Script) WithAllowOOM() *Script {
	variant := *s
	variant.setSource("#!lua flags=allow-oom\n" + s.source)
	return &variant
}

func (s *Script) setSource(source string) {
	sum := sha1.Sum([]byte(source))
	s.source, s.hash = source, hex.EncodeToString(sum[:])
}

// findParam returns the index in s.params of the parameter with this name, or -1.
func (s *Script) findParam(name string) int {
	for i := range s.params {
		if s.params[i].name == name {
			return i
		}
	}
	return -1
}

// addParam assigns p its index in KEYS or ARGV, and returns the Lua expression that reads it.
func (s *Script) addParam(p param) string {
	if p.kind == keyParam {
		s.params = append(s.params, boundParam{p, s.keyCount})
		s.keyCount++
		return fmt.Sprintf("KEYS[%d]", s.keyCount)
	}
	s.params = append(s.params, boundParam{p, s.argCount})
	s.argCount++
	arg := fmt.Sprintf("ARGV[%d]", s.argCount)
	switch p.kind {
	case numberParam:
		return "tonumber(" + arg + ")"
	case boolParam:
		return arg + " == '1'"
	case keyListParam:
		s.argCount++
		return fmt.Sprintf("{unpack(KEYS, %s, ARGV[%d])}", arg, s.argCount)
	case stringListParam:
		s.argCount++
		return fmt.Sprintf("{unpack(ARGV, %s, ARGV[%d])}", arg, s.argCount)
	default:
		return arg
	}
}

func formatLuaLiteral(constant any) string {
	if duration, ok := constant.(time.Duration); ok {
		return fmt.Sprint(duration.Milliseconds())
	}
	switch value := reflect.ValueOf(constant); {
	case value.CanInt():
		return fmt.Sprint(value.Int())
	case value.Kind() == reflect.Uint8:
		return quoteLuaString([]byte{byte(value.Uint())})
	case value.Kind() == reflect.String:
		return quoteLuaString([]byte(value.String()))
	default:
		panic(fmt.Sprintf("Lua constant has unsupported type %T", constant))
	}
}

func quoteLuaString(text []byte) string {
	quoted := []byte{'\''}
	for _, b := range text {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03d`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '\''))
}
