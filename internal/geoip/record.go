package geoip

import (
	"cmp"
	"strconv"

	"golang.org/x/text/language"
)

// A record is the union of the nested and flat layouts. A file populates the fields of only one.
type record struct {
	Country struct {
		Code  string         `maxminddb:"iso_code"`
		Names localizedNames `maxminddb:"names"`
	} `maxminddb:"country"`
	// Subdivisions are ordered from largest to smallest.
	Subdivisions []struct {
		Names localizedNames `maxminddb:"names"`
	} `maxminddb:"subdivisions"`
	Location struct {
		Latitude  *float64 `maxminddb:"latitude"`
		Longitude *float64 `maxminddb:"longitude"`
		TimeZone  string   `maxminddb:"time_zone"`
	} `maxminddb:"location"`

	// City is a map with a "names" entry in the nested layout, and a string in the flat layout.
	City any `maxminddb:"city"`

	CountryCode string `maxminddb:"country_code"`
	State       string `maxminddb:"state1"`
	Latitude    any    `maxminddb:"latitude"`
	Longitude   any    `maxminddb:"longitude"`
	TimeZone    string `maxminddb:"timezone"`
}

func (r *record) toLocation(lang language.Tag) Location {
	location := Location{
		CountryCode: cmp.Or(r.Country.Code, r.CountryCode),
		Region:      r.State,
		Latitude:    cmp.Or(r.Location.Latitude, parseCoordinate(r.Latitude)),
		Longitude:   cmp.Or(r.Location.Longitude, parseCoordinate(r.Longitude)),
		TimeZone:    cmp.Or(r.Location.TimeZone, r.TimeZone),
	}
	location.Country = getCountryName(location.CountryCode, r.Country.Names, lang)
	if len(r.Subdivisions) > 0 {
		location.Region = r.Subdivisions[0].Names.findNameOrEnglish(lang)
	}
	switch city := r.City.(type) {
	case string:
		location.City = city
	case map[string]any:
		cityNames, _ := city["names"].(map[string]any)
		location.City = localizedNames(cityNames).findNameOrEnglish(lang)
	}
	return location
}

// parseCoordinate converts a coordinate in the flat layout, and returns nil if value is not a float.
// A float32 is converted through its shortest decimal form: a direct conversion of 51.5072 would
// give 51.507198333740234.
func parseCoordinate(value any) *float64 {
	switch value := value.(type) {
	case float64:
		return &value
	case float32:
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64)
		return &shortest
	default:
		return nil
	}
}
