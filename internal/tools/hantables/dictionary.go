package main

// A dictionary is the corrected data from which the pinyin tables are rendered.
type dictionary struct {
	characters characterReadings
	lexicon    *lexicon
	surnames   map[string]reading
}

func newDictionary(source *sourceData) *dictionary {
	l := newLexicon(source)
	l.resolveConflicts()
	return &dictionary{selectCommonReadings(source, l), l, source.surnames}
}

// newPinyinTableSpec returns the spec of a table that render derives from the dictionary.
func newPinyinTableSpec(render func(*dictionary) []string) tableSpec {
	return tableSpec{
		packages: []string{pinyinProPackage, pinyinProDataPackage},
		render: func(files map[string]string) ([]string, error) {
			source, err := parseSourceData(files)
			if err != nil {
				return nil, err
			}
			return render(newDictionary(source)), nil
		},
	}
}
