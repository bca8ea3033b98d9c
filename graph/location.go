package graph

import (
	"context"
	"net/netip"
	"strings"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

func (r queryResolver) Locate(ctx context.Context, ip *string, language string) (*model.Place, error) {
	addr := auth.ClientInfoFromContext(ctx).Addr
	if ip != nil {
		var err error
		if addr, err = netip.ParseAddr(strings.TrimSpace(*ip)); err != nil {
			return nil, apierror.InvalidField("ip", "must be an IPv4 or IPv6 address")
		}
	}
	if r.services.GeoIP == nil {
		return nil, apierror.New(apierror.Unavailable, "IP geolocation is disabled on this server: start it with --geo-db")
	}
	return r.lookUpLocation(addr, language), nil
}

func (r sessionResolver) Place(_ context.Context, session *model.Session, language string) (*model.Place, error) {
	if r.services.GeoIP == nil {
		return nil, nil
	}
	addr, _ := netip.ParseAddr(session.IP) // An invalid address has no location.
	return r.lookUpLocation(addr, language), nil
}

func (r *resolver) lookUpLocation(addr netip.Addr, language string) *model.Place {
	location, isFound := r.services.GeoIP.Lookup(addr, language)
	if !isFound {
		return nil
	}
	return &model.Place{
		CountryCode: nilIfZero(location.CountryCode),
		Country:     nilIfZero(location.Country),
		Region:      nilIfZero(location.Region),
		City:        nilIfZero(location.City),
		Latitude:    location.Latitude,
		Longitude:   location.Longitude,
		TimeZone:    nilIfZero(location.TimeZone),
	}
}
