package geoip

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maxmind/mmdbwriter"
	mmdb "github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type recordsByCIDR map[string]mmdb.Map

func buildDatabase(t *testing.T, ipVersion int, records recordsByCIDR) []byte {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "test", IPVersion: ipVersion, DisableIPv4Aliasing: true})
	require.NoError(t, err)
	for cidr, record := range records {
		_, network, err := net.ParseCIDR(cidr)
		require.NoError(t, err)
		require.NoError(t, tree.Insert(network, record))
	}
	var data bytes.Buffer
	_, err = tree.WriteTo(&data)
	require.NoError(t, err)
	return data.Bytes()
}

func writeTempFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.mmdb")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func openTestDB(t *testing.T, paths ...string) *DB {
	t.Helper()
	db, err := Open(paths, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// newNamesEntry returns an entry in the nested layout. pairs alternates language tags and names.
func newNamesEntry(pairs ...mmdb.String) mmdb.Map {
	byLanguage := mmdb.Map{}
	for i := 0; i < len(pairs); i += 2 {
		byLanguage[pairs[i]] = pairs[i+1]
	}
	return mmdb.Map{"names": byLanguage}
}

func newCountryEntry(code mmdb.String, pairs ...mmdb.String) mmdb.Map {
	entry := newNamesEntry(pairs...)
	entry["iso_code"] = code
	return entry
}

func newFlatRecord(code string) mmdb.Map { return mmdb.Map{"country_code": mmdb.String(code)} }

func lookupLocation(db *DB, addr, language string) Location {
	location, _ := db.Lookup(netip.MustParseAddr(addr), language)
	return location
}

var nestedLayoutNetworks = recordsByCIDR{
	"81.2.69.0/24": {
		"country":      newCountryEntry("GB", "en", "United Kingdom", "zh-CN", "英国", "pt-BR", "Reino Unido"),
		"subdivisions": mmdb.Slice{newNamesEntry("en", "England", "pt-BR", "Inglaterra"), newNamesEntry("en", "Greater London")},
		"city":         newNamesEntry("en", "London", "pt-BR", "Londres"),
		"location":     mmdb.Map{"latitude": mmdb.Float64(51.5), "longitude": mmdb.Float64(0), "time_zone": mmdb.String("Europe/London")},
	},
	"175.16.199.0/24": {"country": newCountryEntry("CN", "en", "China"), "city": newNamesEntry("en", "Changchun", "zh-CN", "长春")},
	"2001:218::/32":   {"country": newCountryEntry("JP", "en", "Japan")},
	"214.1.1.0/24":    {"registered_country": newCountryEntry("US", "en", "United States")},
}

func TestLookup_ReadsNestedLayout(t *testing.T) {
	db := openTestDB(t, writeTempFile(t, buildDatabase(t, 6, nestedLayoutNetworks)))
	london := Location{"GB", "United Kingdom", "England", "London", new(51.5), new(0.0), "Europe/London"}
	assert.Equal(t, london, lookupLocation(db, "81.2.69.142", "en"))
	assert.Equal(t, london, lookupLocation(db, "::ffff:81.2.69.142", "en"))
	assert.Equal(t, Location{CountryCode: "JP", Country: "Japan"}, lookupLocation(db, "2001:218::1", "en"))

	for _, addr := range []netip.Addr{{}, netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("fe80::1%eth0"), netip.MustParseAddr("214.1.1.1")} {
		_, found := db.Lookup(addr, "en")
		assert.False(t, found, addr)
	}
}

func TestLookup_ReadsFlatLayout(t *testing.T) {
	db := openTestDB(t, writeTempFile(t, buildDatabase(t, 4, recordsByCIDR{"81.2.69.0/24": {
		"country_code": mmdb.String("GB"), "state1": mmdb.String("England"), "state2": mmdb.String("Greater London"),
		"city": mmdb.String("London"), "latitude": mmdb.Float32(51.5072), "longitude": mmdb.Float32(-0.1276), "timezone": mmdb.String(""),
	}})))
	london := Location{"GB", "United Kingdom", "England", "London", new(51.5072), new(-0.1276), ""}
	assert.Equal(t, london, lookupLocation(db, "81.2.69.142", "en"))
	assert.Equal(t, london, lookupLocation(db, "::ffff:81.2.69.142", "en"))
	assert.Zero(t, lookupLocation(db, "2001:218::1", "en"))

	for language, expected := range map[string]string{"zh-CN": "英国", "zh": "英国", "zh-TW": "英國", "pt": "Reino Unido", "tlh": "United Kingdom", "?": "United Kingdom"} {
		assert.Equal(t, expected, lookupLocation(db, "81.2.69.142", language).Country, language)
	}
}

func TestLookup_FallsBackToBaseLanguageThenEnglish(t *testing.T) {
	db := openTestDB(t, writeTempFile(t, buildDatabase(t, 6, nestedLayoutNetworks)))
	for _, language := range []string{"zh-CN", "zh", "zh-Hans", "zh-Hans-CN", "ZH-cn", "zh_CN"} {
		assert.Equal(t, "长春", lookupLocation(db, "175.16.199.1", language).City, language)
		london := lookupLocation(db, "81.2.69.142", language)
		assert.Equal(t, []string{"英国", "London"}, []string{london.Country, london.City}, language)
	}
	for _, language := range []string{"pt", "pt-BR", "pt-PT"} {
		assert.Equal(t, "Londres", lookupLocation(db, "81.2.69.142", language).City, language)
	}
	for _, language := range []string{"", "en-GB", "ko", "und", "中文", strings.Repeat("zh-", 1000)} {
		assert.Equal(t, "Changchun", lookupLocation(db, "175.16.199.1", language).City, language)
	}
}

func TestLookup_UsesFirstFileWithLocation(t *testing.T) {
	db := openTestDB(t,
		writeTempFile(t, buildDatabase(t, 4, recordsByCIDR{"81.2.69.0/24": newFlatRecord("GB")})),
		writeTempFile(t, buildDatabase(t, 6, recordsByCIDR{"81.0.0.0/8": newFlatRecord("FR"), "2001:218::/32": newFlatRecord("JP")})))
	for addr, expected := range map[string]string{"81.2.69.1": "GB", "81.9.9.9": "FR", "2001:218::1": "JP", "10.0.0.1": ""} {
		assert.Equal(t, expected, lookupLocation(db, addr, "en").CountryCode, addr)
	}
}

func TestOpen_ErrorIncludesPath(t *testing.T) {
	validData := buildDatabase(t, 6, nestedLayoutNetworks)
	for _, path := range []string{writeTempFile(t, nil), writeTempFile(t, []byte("1.0.0.0,1.0.0.255,AU\n")), writeTempFile(t, validData[:len(validData)/2]), t.TempDir(), "missing.mmdb"} {
		_, err := Open([]string{path}, slog.New(slog.DiscardHandler))
		assert.ErrorContains(t, err, path)
	}
}

func TestReload_UsesLastValidVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buildVersion := func(code string) []byte {
			return buildDatabase(t, 4, recordsByCIDR{"81.2.69.0/24": newFlatRecord(code)})
		}
		path := writeTempFile(t, buildVersion("GB"))
		db := openTestDB(t, path)
		assertCountryAfterChange := func(changeErr error, expected, description string) {
			t.Helper()
			require.NoError(t, changeErr)
			time.Sleep(3 * pollInterval)
			assert.Equal(t, expected, lookupLocation(db, "81.2.69.142", "en").CountryCode, description)
		}

		assertCountryAfterChange(os.Rename(writeTempFile(t, buildVersion("FR")), path), "FR", "replaced by rename")
		assertCountryAfterChange(os.WriteFile(path, buildVersion("DE")[:200], 0o600), "FR", "partially written")
		assertCountryAfterChange(os.WriteFile(path, buildVersion("DE"), 0o600), "DE", "completely written")
		assertCountryAfterChange(os.Remove(path), "DE", "removed")
		assertCountryAfterChange(os.Symlink(writeTempFile(t, buildVersion("JP")), path), "JP", "recreated as a symlink")

		partiallyOverwritten := buildVersion("JP")
		copy(partiallyOverwritten, buildDatabase(t, 6, nestedLayoutNetworks)[:200])
		assertCountryAfterChange(os.Remove(path), "JP", "removed again")
		assertCountryAfterChange(os.WriteFile(path, partiallyOverwritten, 0o600), "JP", "partially overwritten in place")
	})
}

func TestLookup_ReturnsRecordOfContainingNetwork(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	records := recordsByCIDR{}
	for range 500 {
		cidr := fmt.Sprintf("81.%d.%d.0/24", random.IntN(8), random.IntN(256))
		records[cidr] = mmdb.Map{"city": mmdb.String(cidr)}
	}
	db := openTestDB(t, writeTempFile(t, buildDatabase(t, 4, records)))
	for range 2000 {
		network := fmt.Sprintf("81.%d.%d.", random.IntN(8), random.IntN(256))
		expected, _ := records[network+"0/24"]["city"].(mmdb.String)
		assert.Equal(t, string(expected), lookupLocation(db, fmt.Sprint("::ffff:", network, random.IntN(256)), "en").City)
	}
}

var autonomousSystems = recordsByCIDR{"81.2.69.0/24": {"autonomous_system_number": mmdb.Uint32(20712), "autonomous_system_organization": mmdb.String("Example")}}

func TestOpen_RejectsUnsupportedLayout(t *testing.T) {
	countryAsString := mmdb.Map{"country": mmdb.String("GB"), "city": mmdb.String("London")}
	for name, c := range map[string]struct {
		records  recordsByCIDR
		expected string
	}{
		"no location fields": {autonomousSystems, "autonomous_system_number, autonomous_system_organization"},
		"other field types":  {recordsByCIDR{"81.2.69.0/24": countryAsString}, "country"},
		"mostly other field types": {recordsByCIDR{
			"81.2.68.0/24": {"city": mmdb.String("London")}, "81.2.69.0/24": countryAsString, "81.2.70.0/24": {"country": mmdb.String("FR")},
		}, "cannot be decoded"},
		"no records": {recordsByCIDR{}, "no records"},
	} {
		path := writeTempFile(t, buildDatabase(t, 6, c.records))
		_, err := Open([]string{path}, slog.New(slog.DiscardHandler))
		assert.ErrorContains(t, err, path, name)
		assert.ErrorContains(t, err, c.expected, name)
	}
}

func TestOpen_AcceptsFileWhoseFirstRecordsHaveNoLocation(t *testing.T) {
	records := recordsByCIDR{"200.1.1.0/24": newFlatRecord("BR")}
	for i := range 1000 {
		records[fmt.Sprintf("81.%d.%d.0/24", i/256, i%256)] = mmdb.Map{"network_id": mmdb.Uint32(i)}
	}
	assert.Equal(t, "BR", lookupLocation(openTestDB(t, writeTempFile(t, buildDatabase(t, 4, records))), "200.1.1.1", "en").CountryCode)
}

func TestReload_RetainsLoadedVersionWhenLayoutIsUnsupported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := writeTempFile(t, buildDatabase(t, 6, nestedLayoutNetworks))
		var log bytes.Buffer
		db, err := Open([]string{path}, slog.New(slog.NewTextHandler(&log, nil)))
		require.NoError(t, err)
		require.NoError(t, os.Rename(writeTempFile(t, buildDatabase(t, 6, autonomousSystems)), path))
		time.Sleep(3 * pollInterval)
		db.Close()
		assert.Equal(t, "London", lookupLocation(db, "81.2.69.142", "en").City)
		assert.Contains(t, log.String(), "autonomous_system_number")
	})
}
