package main

import (
	"reflect"

	"github.com/foyer/foyer/internal/search/index"
)

// tierField is found by reflection, because a revision with no tier 3 has no Hit.Tier.
var tierField, hasTierField = reflect.TypeFor[index.Hit]().FieldByName("Tier")

func isTier3(hit *index.Hit) bool {
	if !hasTierField {
		return false
	}
	tier := reflect.ValueOf(hit).Elem().FieldByIndex(tierField.Index)
	return tier.CanInt() && tier.Int() == 3 || tier.CanUint() && tier.Uint() == 3
}
