package foyertest

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	mmdb "github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/stretchr/testify/require"
)

// WriteGeoIPDatabase writes a MaxMind database with three networks to a temporary file, and returns its path.
func WriteGeoIPDatabase(t testing.TB) string {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "test", DisableIPv4Aliasing: true})
	require.NoError(t, err)
	for cidr, location := range map[string]struct {
		country mmdb.String
		city    mmdb.Map
	}{
		"81.2.69.0/24":    {"GB", mmdb.Map{"en": mmdb.String("London")}},
		"175.16.199.0/24": {"CN", mmdb.Map{"en": mmdb.String("Changchun"), "zh-CN": mmdb.String("长春")}},
		"2001:218::/32":   {"JP", mmdb.Map{}},
	} {
		_, network, err := net.ParseCIDR(cidr)
		require.NoError(t, err)
		require.NoError(t, tree.Insert(network, mmdb.Map{"country": mmdb.Map{"iso_code": location.country}, "city": mmdb.Map{"names": location.city}}))
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "geoip.mmdb"))
	require.NoError(t, err)
	defer file.Close()
	_, err = tree.WriteTo(file)
	require.NoError(t, err)
	return file.Name()
}
