package tabular

import "regexp"

var teamColumnPattern = regexp.MustCompile(`(?i)^\s*(team|workspace|tenant|org|organi[sz]ation)s?([ _.-]?(id|uuid|key|slug|name)s?)?\s*$`)

// FindUnknownTeamName returns one of [File.UnknownNames] that evidently identifies a team.
// Ignoring that column would import private data without its access control.
func (f *File) FindUnknownTeamName() (string, bool) {
	for _, name := range f.UnknownNames() {
		if teamColumnPattern.MatchString(name) {
			return name, true
		}
	}
	return "", false
}
