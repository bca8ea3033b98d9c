package operation

import (
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/validate"
)

// The cost of each field of the schema. A field that is not listed here has the default for
// its type. Coordinates name object types: a field of an interface costs as much as its most
// expensive implementation. Work is in the units of quota.Cost.
const (
	// A control character has the longest JSON encoding: \u0001.
	escapedCharBytes = 6

	defaultTextBytes   = 256 * escapedCharBytes // a String or ID
	defaultScalarBytes = 32                     // a number, Boolean, time or enum value
	introspectionBytes = 64                     // the mean of the schema's own names and descriptions

	fieldWork       = 8
	selectionWork   = 32      // collecting one selection, directive or value
	gqlgenFieldWork = 384     // a field of an introspection or abstract type, which fastjson does not write
	resolverWork    = 8 << 10 // a root field, or one with arguments
	filterWork      = 1 << 20 // reading and scanning a whole list
)

// maxTextBytes overrides defaultTextBytes, the maximum JSON length of a String or ID field.
var maxTextBytes = map[string]int64{
	"AccessTokenPayload.accessToken": 12 << 10, // with the most and longest roles

	"Account.id":             64,
	"Account.username":       64 * 4,
	"Account.displayName":    64 * 4,
	"Account.avatarUrl":      2048 * 2, // a backslash is escaped
	"Account.roles":          validate.MaxRoleBytes * 2,
	"Profile.id":             64,
	"Profile.username":       64 * 4,
	"Profile.displayName":    64 * 4,
	"Profile.avatarUrl":      2048 * 2,
	"HistoryEntry.id":        64 + 1 + 256*escapedCharBytes,
	"HistoryEntry.operation": 64 * escapedCharBytes,
	"HistoryEntry.title":     512 * escapedCharBytes,
	"HistoryEdge.cursor":     16,
	"Session.id":             22,
	"Session.ip":             39,
	"Session.device":         64 * 2,
	"HistoryEntry.teamId":    128 * 2,
	"Team.id":                128 * 2,
	"Team.name":              256 * 4,
	"Team.role":              64 * 4,
	"Suggestion.teamId":      128 * 2,
	"Suggestion.text":        256 * 4,
	"Term.id":                3 * 256 * 4, // folding can triple the length of a text
	"Term.text":              256 * 4,
	"Term.aliases":           256 * 4,
	"DailyStats.date":        10,
	"ApiKey.name":            128 * 4,
	"Webhook.url":            2048 * 2,
	"Event.id":               64,
	"Event.type":             64,
	"Event.accountId":        64,
	"Event.teamId":           128 * 2,
	"Event.resourceId":       64,
	"Event.actor":            128,
	"UserError.field":        64,

	"Passkey.id":                        22,
	"Passkey.name":                      64 * 4,
	"Identity.provider":                 64,
	"Identity.email":                    254 * 2,
	"Provider.name":                     64,
	"PasskeyOptionsPayload.optionsJson": 16 << 10, // with ten credential IDs of the maximum length
	"TotpEnrollmentPayload.uri":         4 << 10,
	"TotpEnrollmentPayload.qrCode":      8 << 10,
}

// extraWork is added to the default work of a field.
var extraWork = map[string]int64{
	"Mutation.createAccessToken": 16 << 10, // an ECDSA signature

	"Suggestion.highlights": 1024,
	"Admin.dailyStats":      366 * 1024,
	"Account.signInStatus":  40 * 1024, // a counter for each identifier and known network
	"Account.teams":         200 * 1024,
	"Admin.teams":           256 * 768, // a few IDs of each shard
	// The list sizes in introspection are estimates, not upper bounds.
	"Query.__schema": quota.ExclusiveWork,
	"Query.__type":   quota.ExclusiveWork,
}

// itemReadWork is the work to read one item of a paged field from Redis, by the field's
// type. It does not depend on which of the item's fields are selected.
var itemReadWork = map[string]int64{
	"AccountConnection": 4096,
	"HistoryConnection": 2560,
	"ProfileConnection": 1024,
	"Profile":           1024,
	"EventConnection":   1024,
	"TeamConnection":    2048,
	"TermConnection":    1024,
}

// filterArguments make a paged field read and scan its whole list when they are not null.
var filterArguments = []string{"matching", "operation", "online", "teamId"}

// getItemReadWork returns the largest itemReadWork of the types that def can return.
func getItemReadWork(schema *ast.Schema, def *ast.FieldDefinition) (work int64) {
	for valueType := range iterateConcreteTypes(schema, schema.Types[def.Type.Name()]) {
		work = max(work, itemReadWork[valueType.Name])
	}
	return work
}

// getLeafBytes returns the maximum JSON length of a value of a scalar or enum field.
func getLeafBytes(c candidate) int64 {
	const quoteBytes = 2
	switch typeName := c.definition.Type.Name(); {
	case c.objectType.BuiltIn, c.field.Name == "__typename":
		return introspectionBytes
	case typeName == "JSONObject":
		return validate.MaxJSONBytes
	case typeName != "String" && typeName != "ID":
		return defaultScalarBytes
	}
	if byteCount, ok := maxTextBytes[c.coordinate()]; ok {
		return byteCount + quoteBytes
	}
	return defaultTextBytes + quoteBytes
}
