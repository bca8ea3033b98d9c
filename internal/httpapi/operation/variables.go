package operation

import (
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"math"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
)

// Variables are the values of a request's variables. Their numbers are encoding/json's Number, which preserves precision.
type Variables map[string]any

// UnmarshalJSONFrom implements json.UnmarshalerFrom. It is about twice as fast as decoding by reflection.
func (v *Variables) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := readJSONValue(decoder)
	object, isObject := value.(map[string]any)
	if err == nil && value != nil && !isObject {
		return errors.New("the variables are not an object")
	}
	*v = object
	return err
}

func readJSONValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case jsontext.KindString:
		return token.String(), nil
	case jsontext.KindNumber:
		return json.Number(token.String()), nil
	case jsontext.KindTrue, jsontext.KindFalse:
		return token.Bool(), nil
	case jsontext.KindBeginArray:
		items := []any{}
		for decoder.PeekKind() != jsontext.KindEndArray {
			item, err := readJSONValue(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, err
	case jsontext.KindBeginObject:
		members := map[string]any{}
		for token, err = decoder.ReadToken(); token.Kind() == jsontext.KindString; token, err = decoder.ReadToken() {
			name := token.String() // The next read invalidates token.
			if members[name], err = readJSONValue(decoder); err != nil {
				break
			}
		}
		return members, err
	default:
		return nil, err
	}
}

// coerceVariables validates the values of op's variables and applies their defaults. It may modify rawValues.
func (p *Preparer) coerceVariables(op *Operation, rawValues map[string]any) (map[string]any, *gqlerror.Error) {
	if len(op.Definition.VariableDefinitions) == 0 {
		return nil, nil
	}
	for _, def := range op.Definition.VariableDefinitions {
		if value := rawValues[def.Variable]; value != nil {
			rawValues[def.Variable] = p.normalizeIntegers(def.Type, value)
		}
	}
	variables, err := validator.VariableValues(p.schema, op.Definition, rawValues)
	if err != nil {
		return nil, newVariableError(err)
	}
	// gqlgen would treat such a null as the zero value, or panic on it in @skip.
	for _, name := range op.nonNullVariables {
		if value, ok := variables[name]; ok && value == nil {
			return nil, newValidationError("Variable $%s: cannot be null where it is used.", name)
		}
	}
	return variables, nil
}

// normalizeIntegers rewrites each Int in value that is written like 5.0 or 5e0 as 5.
// GraphQL treats a JSON number with an empty fractional part as an integer, and gqlparser does not.
func (p *Preparer) normalizeIntegers(valueType *ast.Type, value any) any {
	switch value := value.(type) {
	case json.Number:
		if valueType.Name() != "Int" {
			break
		}
		if n, err := value.Float64(); err == nil && n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32 {
			return json.Number(strconv.Itoa(int(n)))
		}
	case []any:
		for i, item := range value {
			value[i] = p.normalizeIntegers(valueType, item)
		}
	case map[string]any:
		for _, field := range p.schema.Types[valueType.Name()].Fields {
			if item := value[field.Name]; item != nil {
				value[field.Name] = p.normalizeIntegers(field.Type, item)
			}
		}
	}
	return value
}
