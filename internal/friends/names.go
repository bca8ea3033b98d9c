package friends

import (
	"context"
	"strings"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// memberBytes estimates the memory of a ListMember and its display name, besides the names' text.
const memberBytes = 128

// cachedNames is a list with its analyzed names. The Service retains those of long lists, and
// updates one from Redis before each use. It is immutable.
type cachedNames struct {
	store.NamedList
	names *index.List // the username and the display name of each member
}

var unloadedNames = &cachedNames{names: new(index.List)}

// readNames returns the current names of members, which are a whole list of the user.
func (s *Service) readNames(ctx context.Context, userID string, members []ListMember) (*index.List, error) {
	previous, isCached := s.names.Get(userID)
	if !isCached {
		previous = unloadedNames
	}
	list, hasChanged, err := s.deps.Relationships.UpdateNames(ctx, members, previous.NamedList)
	if err != nil {
		return nil, err
	}
	current := &cachedNames{list, previous.names}
	if hasChanged {
		var names [2]string
		current.names = previous.names.Rebuild(len(members), func(i int) []string {
			names = [2]string{members[i].UsernameKey(), list.DisplayNames[i]}
			return names[:]
		})
	}
	if list.IsReusable() {
		s.names.Put(strings.Clone(userID), current, len(members)*memberBytes+current.names.SizeInBytes())
	} else {
		s.names.Remove(userID)
	}
	return current.names, nil
}
